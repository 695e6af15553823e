// SPDX-License-Identifier: GPL-2.0
/* What an A64 instruction does to the general registers and the PC. */
#include "arch/common/link.h"

/* A PLT's header pushes two words, and the resolver that it jumps to pops. */
#define PUSH_X16_LR 0xa9bf7bf0
#define PLT_HEADER_SIZE 16

static u32 bits(u32 code, unsigned int low, unsigned int count)
{
	return code >> low & (BIT_ULL(count) - 1);
}

static s32 signed_bits(u32 code, unsigned int low, unsigned int count)
{
	return sign_extend64(bits(code, low, count), count - 1);
}

/* For the fields in which 31 is the zero register, and not SP. */
static u8 general(u32 code, unsigned int low)
{
	return bits(code, low, 5) == 31 ? DWU_NO_REG : bits(code, low, 5);
}

static void decode_branch_register(u32 code, struct dwu_insn *insn)
{
	u8 target = general(code, 5);

	switch (bits(code, 21, 3)) {
	case 0:
		/* Veneers and PLTs use these two; a switch can use any. */
		insn->op = target == 16 || target == 17 ? DWU_OP_TAIL_CALL :
							  DWU_OP_STOP;
		break;
	case 1:
		insn->op = DWU_OP_CALL;
		break;
	case 2:
		insn->op = DWU_OP_RETURN;
		insn->base = bits(code, 11, 1) ? DWU_LINK_LR : target;
		break;
	default:
		insn->op = DWU_OP_STOP;
	}
}

static void decode_control(u32 code, struct dwu_insn *insn)
{
	if ((code & 0x7c000000) == 0x14000000) { /* b, bl */
		insn->op = bits(code, 31, 1) ? DWU_OP_CALL : DWU_OP_JUMP;
		insn->offset = signed_bits(code, 0, 26) * 4;
	} else if ((code & 0xff000000) == 0x54000000 || /* b.cond */
		   (code & 0x7e000000) == 0x34000000) { /* cbz, cbnz */
		insn->op = DWU_OP_BRANCH;
		insn->offset = signed_bits(code, 5, 19) * 4;
	} else if ((code & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		insn->op = DWU_OP_BRANCH;
		insn->offset = signed_bits(code, 5, 14) * 4;
	} else if ((code & 0xfe000000) == 0xd6000000) {
		decode_branch_register(code, insn);
	} else if ((code & 0xffe00000) == 0xd5200000) { /* mrs */
		insn->regs[0] = general(code, 0);
	} else if ((code & 0xffe00000) != 0xd5000000 && /* msr, hints */
		   (code & 0xffe00000) != 0xd4000000) { /* svc */
		insn->op = DWU_OP_STOP;
	}
}

/* @index is 1 to add @offset to the base afterwards, and 3 to do so first. */
static void set_address(struct dwu_insn *insn, u32 index, s32 offset)
{
	insn->offset = index == 1 ? 0 : offset;
	insn->adjust = index & 1 ? offset : 0;
}

static void decode_memory(u32 code, struct dwu_insn *insn)
{
	bool is_vector = bits(code, 26, 1), is_load = bits(code, 22, 1);
	bool is_pair = (code & 0x3a000000) == 0x28000000;
	u32 size = bits(code, 30, 2);
	bool is_word = size == 3 && !bits(code, 23, 1);

	insn->base = bits(code, 5, 5);
	if (is_pair) {
		is_word = size == 2;
		set_address(insn, bits(code, 23, 2),
			    signed_bits(code, 15, 7) *
				    (4 << (is_vector ? size : size / 2)));
	} else if ((code & 0x3b000000) == 0x39000000) {
		insn->offset = bits(code, 10, 12) << size;
	} else if ((code & 0x3b200000) == 0x38000000) {
		set_address(insn, bits(code, 10, 2), signed_bits(code, 12, 9));
	} else if ((code & 0xbe800000) == 0x0c800000) { /* ld1 ..., [xN], #M */
		insn->regs[0] = insn->base;
	} else {
		is_word = false;
	}

	if (is_vector)
		return;
	insn->regs[0] = general(code, 0);
	if (is_pair)
		insn->regs[1] = general(code, 10);
	if (is_word)
		insn->op = is_load ? DWU_OP_LOAD : DWU_OP_STORE;
}

static void decode_arithmetic(u32 code, struct dwu_insn *insn)
{
	insn->regs[0] = general(code, 0);

	if ((code & 0xbf800000) == 0x91000000) { /* add, sub: immediate */
		s32 value = bits(code, 10, 12) << 12 * bits(code, 22, 1);

		insn->op = DWU_OP_ADD;
		insn->regs[0] = bits(code, 0, 5);
		insn->base = bits(code, 5, 5);
		insn->offset = bits(code, 30, 1) ? -value : value;
	} else if ((code & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
		insn->op = DWU_OP_ADD;
		insn->base = general(code, 16);
	} else if ((code & 0x3fe00000) == 0x0b200000 || /* add, sub: extended */
		   (code & 0x7f800000) == 0x12000000) { /* and: immediate */
		insn->regs[0] = bits(code, 0, 5);
	}
}

bool dwu_arch_decode(struct dwu_walk *w, dwu_read_t read, unsigned long pc,
		     struct dwu_insn *insn)
{
	unsigned long code;

	if (!read(w, pc, 4, &code))
		return false;
	*insn = (struct dwu_insn)DWU_INSN_INIT;

	if ((code & 0x1c000000) == 0x14000000)
		decode_control(code, insn);
	else if ((code & 0x0a000000) == 0x08000000)
		decode_memory(code, insn);
	else if ((code & 0x1c000000) == 0x10000000 ||
		 (code & 0x0e000000) == 0x0a000000)
		decode_arithmetic(code, insn);
	else if ((code & 0xffa0f000) == 0x04205000) /* addvl, addpl */
		insn->regs[0] = bits(code, 0, 5);
	else if (!(code >> 16)) /* udf */
		insn->op = DWU_OP_STOP;

	if (insn->op == DWU_OP_TAIL_CALL &&
	    read(w, pc - PLT_HEADER_SIZE, 4, &code) && code == PUSH_X16_LR) {
		insn->base = DWU_LINK_SP;
		insn->adjust = 2 * DWU_LINK_WORD;
	}
	return true;
}
