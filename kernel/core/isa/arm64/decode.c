// SPDX-License-Identifier: GPL-2.0
/* What an A64 instruction does to the general registers and the PC. */
#include "core/isa/arm64/arm64.h"
#include "core/isa/fields.h"

#define INSN_SIZE 4
#define NOP 0xd503201f
/* A PLT's header begins "stp x16, x30, [sp, #-16]!", and the resolver pops. */
#define PLT_PUSH 0xa9bf7bf0
/* How many instructions before an indirect jump are looked at. */
#define LOOK_BACK 4

/* Where the register fields are */
#define RD 0
#define RN 5
#define RT2 10
#define RM 16

static bool bit(u32 code, unsigned int number)
{
	return code >> number & 1;
}

/* Register 31 is SP in some fields, and always zero in the others. */
static u8 reg_or_sp(u32 code, unsigned int field)
{
	return dwu_field(code, field, 5);
}

static u8 reg(u32 code, unsigned int field)
{
	return reg_or_sp(code, field) == 31 ? DWU_NO_REG :
					      reg_or_sp(code, field);
}

static void call(struct dwu_insn *insn, s32 offset)
{
	dwu_insn_goto(insn, DWU_OP_CALL, offset);
	dwu_insn_clobber(insn, DWU_ARM64_LR);
}

static void branch_to_register(u32 code, struct dwu_insn *insn)
{
	switch (dwu_field(code, 21, 3)) {
	case 0: /* br, braa */
		insn->op = DWU_OP_INDIRECT;
		insn->base = reg(code, RN);
		break;
	case 1: /* blr, blraa */
		call(insn, 0);
		break;
	case 2: /* ret, retaa */
		insn->op = DWU_OP_RETURN;
		insn->base = bit(code, 11) ? DWU_ARM64_LR : reg(code, RN);
		break;
	default: /* eret */
		insn->op = DWU_OP_STOP;
	}
}

static void control(u32 code, struct dwu_insn *insn)
{
	if ((code & 0xfc000000) == 0x94000000) /* bl */
		call(insn, dwu_signed_field(code, 0, 26) * INSN_SIZE);
	else if ((code & 0xfc000000) == 0x14000000) /* b */
		dwu_insn_goto(insn, DWU_OP_JUMP,
			      dwu_signed_field(code, 0, 26) * INSN_SIZE);
	else if ((code & 0xff000000) == 0x54000000 || /* b.cond */
		 (code & 0x7e000000) == 0x34000000) /* cbz, cbnz */
		dwu_insn_goto(insn, DWU_OP_BRANCH,
			      dwu_signed_field(code, 5, 19) * INSN_SIZE);
	else if ((code & 0x7e000000) == 0x36000000) /* tbz, tbnz */
		dwu_insn_goto(insn, DWU_OP_BRANCH,
			      dwu_signed_field(code, 5, 14) * INSN_SIZE);
	else if ((code & 0xfe000000) == 0xd6000000)
		branch_to_register(code, insn);
	else if (code == NOP)
		insn->op = DWU_OP_PADDING;
	else if ((code & 0xffe00000) == 0xd5200000) /* mrs */
		dwu_insn_clobber(insn, reg(code, RD));
	else if ((code & 0xffe00000) == 0xd4000000) /* svc, hvc, smc */
		dwu_insn_clobber(insn, 0);
	else if ((code & 0xffe00000) != 0xd5000000) /* msr, hints, barriers */
		insn->op = DWU_OP_STOP;
}

/* @mode is 1 to add @offset to the base afterwards, and 3 to do so first. */
static void address(u32 code, struct dwu_insn *insn, u32 mode, s32 offset)
{
	insn->base = reg_or_sp(code, RN);
	insn->offset = mode == 1 ? 0 : offset;
	if (mode & 1)
		dwu_insn_move_base(insn, insn->base, offset);
}

static void pair(u32 code, struct dwu_insn *insn)
{
	bool is_vector = bit(code, 26), is_load = bit(code, 22);
	u32 kind = dwu_field(code, 30, 2);
	int scale = 4 << (is_vector ? kind : kind / 2);

	if (kind == 1 && !is_vector && !is_load) /* stgp */
		scale = 16;
	address(code, insn, dwu_field(code, 23, 2),
		dwu_signed_field(code, 15, 7) * scale);
	if (is_vector)
		return;
	if (kind == 2) {
		insn->op = is_load ? DWU_OP_LOAD : DWU_OP_STORE;
		insn->regs[0] = reg(code, RD);
		insn->regs[1] = reg(code, RT2);
	} else if (is_load) {
		dwu_insn_clobber(insn, reg(code, RD));
		dwu_insn_clobber(insn, reg(code, RT2));
	}
}

static void single(u32 code, struct dwu_insn *insn)
{
	u32 size = dwu_field(code, 30, 2), mode = dwu_field(code, 10, 2);
	bool has_offset = bit(code, 24) || !bit(code, 21);
	/* 0 stores and 1 loads. The others extend a sign, or prefetch. */
	u32 kind = dwu_field(code, 22, 2);

	if (bit(code, 24))
		address(code, insn, 0, dwu_field(code, 10, 12) << size);
	else if (has_offset)
		address(code, insn, mode, dwu_signed_field(code, 12, 9));
	if (bit(code, 26)) /* a vector register */
		return;

	if (!has_offset && mode != 2) { /* atomics, ldraa */
		dwu_insn_clobber(insn, reg(code, RD));
		if (mode == 3)
			dwu_insn_clobber(insn, reg_or_sp(code, RN));
	} else if (has_offset && size == 3 && kind < 2) {
		insn->op = kind ? DWU_OP_LOAD : DWU_OP_STORE;
		insn->regs[0] = reg(code, RD);
	} else if (kind && !(size == 3 && kind == 2)) {
		dwu_insn_clobber(insn, reg(code, RD));
	}
}

static void exclusive(u32 code, struct dwu_insn *insn)
{
	bool is_ordered = bit(code, 23), is_pair = bit(code, 21);

	if (is_pair && (is_ordered || !bit(code, 31))) { /* cas, casp */
		dwu_insn_clobber(insn, reg(code, RM));
		if (!is_ordered)
			dwu_insn_clobber(insn, reg(code | 1 << RM, RM));
	} else if (bit(code, 22)) { /* ldxr, ldxp, ldar */
		dwu_insn_clobber(insn, reg(code, RD));
		dwu_insn_clobber(insn, reg(code, RT2));
	} else if (!is_ordered) { /* stxr's status */
		dwu_insn_clobber(insn, reg(code, RM));
	}
}

/* "ld1 {v8.8b-v11.8b}, [sp], #32" is how some assembly pops. */
static void vectors_post_indexed(u32 code, struct dwu_insn *insn)
{
	static const u8 counts[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };

	if (bit(code, 24) || reg(code, RM) != DWU_NO_REG)
		dwu_insn_clobber(insn, reg_or_sp(code, RN));
	else
		address(code, insn, 1,
			counts[dwu_field(code, 12, 4)] * (8 << bit(code, 30)));
}

static void memory(u32 code, struct dwu_insn *insn)
{
	if ((code & 0x38000000) == 0x38000000)
		single(code, insn);
	else if ((code & 0x38000000) == 0x28000000)
		pair(code, insn);
	else if ((code & 0x3f000000) == 0x08000000)
		exclusive(code, insn);
	else if ((code & 0xbe800000) == 0x0c800000)
		vectors_post_indexed(code, insn);
	else if ((code & 0xff200400) == 0xd9200400) /* stg, indexed */
		address(code, insn, dwu_field(code, 10, 2),
			dwu_signed_field(code, 12, 9) * 16);
	else if (!bit(code, 26)) /* literals, and rarer kinds */
		dwu_insn_clobber(insn, reg(code, RD));
}

/* movz and movn. A large frame's size is put in a register so. */
static void constant(u32 code, struct dwu_insn *insn)
{
	u64 value = (u64)dwu_field(code, 5, 16) << 16 * dwu_field(code, 21, 2);

	if (!bit(code, 30))
		value = ~value;
	if (!bit(code, 31))
		value = (u32)value;
	if ((s64)value == (s32)value)
		dwu_insn_set(insn, DWU_OP_ADD, reg(code, RD), DWU_NO_REG,
			     value);
	else
		dwu_insn_clobber(insn, reg(code, RD));
}

static void with_immediate(u32 code, struct dwu_insn *insn)
{
	s32 value = dwu_field(code, 10, 12) << 12 * bit(code, 22);

	if ((code & 0xbf800000) == 0x91000000) /* add, sub */
		dwu_insn_set(insn, DWU_OP_ADD, reg_or_sp(code, RD),
			     reg_or_sp(code, RN),
			     bit(code, 30) ? -value : value);
	else if ((code & 0x3f800000) == 0x12800000)
		constant(code, insn);
	else if ((code & 0x3f000000) == 0x11000000 || /* 32-bit add, addg */
		 ((code & 0x1f800000) == 0x12000000 && /* and, orr, eor */
		  dwu_field(code, 29, 2) != 3))
		dwu_insn_clobber(insn, reg_or_sp(code, RD));
	else
		dwu_insn_clobber(insn, reg(code, RD));
}

static void with_registers(u32 code, struct dwu_insn *insn)
{
	enum dwu_op op = bit(code, 30) ? DWU_OP_SUB : DWU_OP_ADD;

	if ((code & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
		dwu_insn_set(insn, op, reg(code, RD), reg(code, RM), 0);
	} else if ((code & 0xbfe0fc00) == 0x8b000000) { /* add, sub */
		dwu_insn_set(insn, op, reg(code, RD), reg(code, RN), 0);
		insn->index = reg(code, RM);
	} else if ((code & 0xbfe0fc00) == 0x8b206000) { /* the same with SP */
		dwu_insn_set(insn, op, reg_or_sp(code, RD), reg_or_sp(code, RN),
			     0);
		insn->index = reg(code, RM);
	} else if ((code & 0x3fe00000) == 0x0b200000) { /* and extended */
		dwu_insn_clobber(insn, reg_or_sp(code, RD));
	} else if ((code & 0x1fe00000) != 0x1a400000 && /* ccmp */
		   (code & 0xffff8000) !=
			   0xdac10000) { /* pacia, autia, xpaci */
		dwu_insn_clobber(insn, reg(code, RD));
	}
}

/* Few of the floating-point and vector instructions write a general register. */
static void vector(u32 code, struct dwu_insn *insn)
{
	/* Of the conversions, scvtf, ucvtf and one fmov go the other way. */
	bool converts = ((code & 0x5f20fc00) == 0x1e200000 ||
			 (code & 0x5f200000) == 0x1e000000) &&
			!bit(0x8c, dwu_field(code, 16, 3));

	if ((code & 0xffa0f000) == 0x04205000) /* addvl, addpl */
		dwu_insn_clobber(insn, reg_or_sp(code, RD));
	else if (converts || (code & 0xbfe0ec00) == 0x0e002c00 || /* umov */
		 (code & 0xfffff000) == 0x04bf5000 || /* rdvl */
		 (code & 0xff20e000) == 0x0420e000) /* cntd, incd */
		dwu_insn_clobber(insn, reg(code, RD));
}

static void decode(u32 code, struct dwu_insn *insn)
{
	*insn = DWU_INSN_INIT;
	insn->size = INSN_SIZE;

	if ((code & 0x0a000000) == 0x08000000)
		memory(code, insn);
	else if ((code & 0x1c000000) == 0x10000000)
		with_immediate(code, insn);
	else if ((code & 0x1c000000) == 0x14000000)
		control(code, insn);
	else if ((code & 0x0e000000) == 0x0a000000)
		with_registers(code, insn);
	else if (code & 0x84000000)
		vector(code, insn);
	else /* udf, and what is not allocated */
		insn->op = DWU_OP_STOP;
}

/* Instructions are little-endian even where data is not. */
static u32 code_at(const u8 *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (u32)bytes[3] << 24;
}

/* What comes just before an indirect jump says more about it. */
static noinline void look_back(struct dwu_text *text, unsigned long pc,
			       struct dwu_insn *insn)
{
	const int size = LOOK_BACK * INSN_SIZE;
	const u8 *bytes = dwu_text_at(text, pc - size, size);
	struct dwu_insn before;

	/* PLTs, veneers and GCC's tail calls use these two. */
	if (insn->base == 16 || insn->base == 17)
		insn->op = DWU_OP_TAIL_CALL;
	if (!bytes)
		return;
	if (insn->op == DWU_OP_TAIL_CALL && code_at(bytes) == PLT_PUSH) {
		dwu_insn_move_base(insn, DWU_ARM64_SP, 16);
		return;
	}

	for (int at = size - INSN_SIZE; at >= 0; at -= INSN_SIZE) {
		u32 code = code_at(bytes + at);

		decode(code, &before);
		if (before.op >= DWU_OP_BRANCH)
			return;
		if (dwu_insn_raises(&before, DWU_ARM64_SP)) {
			insn->op = DWU_OP_TAIL_CALL;
			return;
		}
		/* An entry of a jump table was added to a label's address. */
		if (at == size - INSN_SIZE && code >> 24 == 0x8b &&
		    reg(code, RD) == insn->base)
			insn->op = DWU_OP_SWITCH;
	}
}

bool dwu_arm64_decode(struct dwu_text *text, unsigned long pc,
		      struct dwu_insn *insn)
{
	const u8 *bytes = dwu_text_at(text, pc, INSN_SIZE);

	if (!bytes)
		return false;
	decode(code_at(bytes), insn);
	if (insn->op == DWU_OP_INDIRECT)
		look_back(text, pc, insn);
	return true;
}
