// SPDX-License-Identifier: GPL-2.0
/* What an RV64GC instruction does to the general registers and the PC. */
#include "core/isa/fields.h"
#include "core/isa/riscv/riscv.h"

#define REG_T0 5 /* the alternate link register */
#define REG_T1 6 /* for the "tail" pseudo-instruction */
#define REG_A0 10
#define REG_T3 28 /* for a PLT's jump */

#define C_NOP 0x0001
#define NOP 0x00000013
#define ECALL 0x00000073
#define UNIMP 0xc0001073

/* x0 is always zero. */
static u8 reg(u32 code, unsigned int low)
{
	return dwu_field(code, low, 5) ?: DWU_NO_REG;
}

/* Most compressed instructions can name only x8 to x15. */
static u8 short_reg(u32 code, unsigned int low)
{
	return 8 + dwu_field(code, low, 3);
}

/* Immediates are scattered: this moves a piece to its place. */
static s32 piece(u32 code, unsigned int low, unsigned int count,
		 unsigned int place)
{
	return dwu_field(code, low, count) << place;
}

static void combine(struct dwu_insn *insn, enum dwu_op op, u8 rd, u8 rs1,
		    u8 rs2)
{
	dwu_insn_set(insn, op, rd, rs1, 0);
	insn->index = rs2;
}

static void jump_to_register(struct dwu_insn *insn, u8 link, u8 target)
{
	dwu_insn_clobber(insn, link);
	if (link == DWU_RISCV_RA || link == REG_T0) {
		insn->op = DWU_OP_CALL;
		return;
	}
	insn->base = target;
	if (target == DWU_RISCV_RA || target == REG_T0)
		insn->op = DWU_OP_RETURN;
	else
		insn->op = DWU_OP_INDIRECT;
}

static void quadrant_0(u32 c, struct dwu_insn *insn)
{
	u32 funct = dwu_field(c, 13, 3);
	u8 rd = short_reg(c, 2);

	if (!c)
		insn->op = DWU_OP_STOP;
	else if (!funct) /* c.addi4spn */
		dwu_insn_set(insn, DWU_OP_ADD, rd, DWU_RISCV_SP,
			     piece(c, 11, 2, 4) | piece(c, 7, 4, 6) |
				     piece(c, 6, 1, 2) | piece(c, 5, 1, 3));
	else if (funct == 3 || funct == 7) /* c.ld, c.sd */
		dwu_insn_set(insn, funct == 3 ? DWU_OP_LOAD : DWU_OP_STORE, rd,
			     short_reg(c, 7),
			     piece(c, 10, 3, 3) | piece(c, 5, 2, 6));
	else if (funct == 2 || (funct == 4 && !dwu_field(c, 11, 1)))
		dwu_insn_clobber(insn, rd); /* c.lw, c.lbu, c.lh */
}

static void quadrant_1(u32 c, struct dwu_insn *insn)
{
	s32 immediate = dwu_field(c, 2, 5) - piece(c, 12, 1, 5);
	u8 rd = reg(c, 7);

	switch (dwu_field(c, 13, 3)) {
	case 0: /* c.addi */
		dwu_insn_set(insn, DWU_OP_ADD, rd, rd, immediate);
		break;
	case 1: /* c.addiw */
		dwu_insn_clobber(insn, rd);
		break;
	case 2: /* c.li */
		dwu_insn_set(insn, DWU_OP_ADD, rd, DWU_NO_REG, immediate);
		break;
	case 3:
		if (rd == DWU_RISCV_SP) /* c.addi16sp */
			dwu_insn_set(insn, DWU_OP_ADD, rd, rd,
				     (piece(c, 6, 1, 4) | piece(c, 5, 1, 6) |
				      piece(c, 3, 2, 7) | piece(c, 2, 1, 5)) -
					     piece(c, 12, 1, 9));
		else if (immediate) /* c.lui */
			dwu_insn_set(insn, DWU_OP_ADD, rd, DWU_NO_REG,
				     immediate * 4096);
		break;
	case 4: /* arithmetic */
		dwu_insn_clobber(insn, short_reg(c, 7));
		break;
	case 5: /* c.j */
		dwu_insn_goto(insn, DWU_OP_JUMP,
			      (piece(c, 11, 1, 4) | piece(c, 9, 2, 8) |
			       piece(c, 8, 1, 10) | piece(c, 7, 1, 6) |
			       piece(c, 6, 1, 7) | piece(c, 3, 3, 1) |
			       piece(c, 2, 1, 5)) -
				      piece(c, 12, 1, 11));
		break;
	default: /* c.beqz, c.bnez */
		dwu_insn_goto(insn, DWU_OP_BRANCH,
			      (piece(c, 10, 2, 3) | piece(c, 5, 2, 6) |
			       piece(c, 3, 2, 1) | piece(c, 2, 1, 5)) -
				      piece(c, 12, 1, 8));
	}
}

static void quadrant_2(u32 c, struct dwu_insn *insn)
{
	u8 rd = reg(c, 7), rs2 = reg(c, 2);
	bool bit_12 = dwu_field(c, 12, 1);

	switch (dwu_field(c, 13, 3)) {
	case 0: /* c.slli */
	case 2: /* c.lwsp */
		dwu_insn_clobber(insn, rd);
		break;
	case 3: /* c.ldsp */
		dwu_insn_set(insn, DWU_OP_LOAD, rd, DWU_RISCV_SP,
			     piece(c, 12, 1, 5) | piece(c, 5, 2, 3) |
				     piece(c, 2, 3, 6));
		break;
	case 4:
		if (rs2 != DWU_NO_REG && bit_12) /* c.add */
			combine(insn, DWU_OP_ADD, rd, rd, rs2);
		else if (rs2 != DWU_NO_REG) /* c.mv */
			dwu_insn_set(insn, DWU_OP_ADD, rd, rs2, 0);
		else if (rd != DWU_NO_REG) /* c.jalr, c.jr */
			jump_to_register(
				insn, bit_12 ? DWU_RISCV_RA : DWU_NO_REG, rd);
		else /* c.ebreak */
			insn->op = DWU_OP_STOP;
		break;
	case 7: /* c.sdsp */
		dwu_insn_set(insn, DWU_OP_STORE, rs2, DWU_RISCV_SP,
			     piece(c, 10, 3, 3) | piece(c, 7, 3, 6));
		break;
	}
}

static void privileged(u32 c, struct dwu_insn *insn)
{
	/* ebreak and the returns from traps, unlike wfi and the fences */
	bool leaves = !dwu_field(c, 7, 13) &&
		      (c >> 20 == 1 || (c >> 20 & 0xff) == 2);

	if (leaves || c == UNIMP)
		insn->op = DWU_OP_STOP;
	else
		dwu_insn_clobber(insn, c == ECALL ? REG_A0 : reg(c, 7));
}

static void full_size(u32 c, struct dwu_insn *insn)
{
	u8 rd = reg(c, 7), rs1 = reg(c, 15), rs2 = reg(c, 20);
	s32 immediate = dwu_signed_field(c, 20, 12);
	u32 funct = dwu_field(c, 12, 3);

	switch (dwu_field(c, 0, 7)) {
	case 0x03:
		if (funct != 3)
			break;
		dwu_insn_set(insn, DWU_OP_LOAD, rd, rs1, immediate); /* ld */
		return;
	case 0x13:
		if (funct)
			break;
		dwu_insn_set(insn, DWU_OP_ADD, rd, rs1, immediate); /* addi */
		return;
	case 0x23:
		if (funct == 3) /* sd */
			dwu_insn_set(insn, DWU_OP_STORE, rs2, rs1,
				     (immediate & ~31) | dwu_field(c, 7, 5));
		return;
	case 0x33:
		if (c & 0xbe007000)
			break;
		combine(insn, c >> 30 ? DWU_OP_SUB : DWU_OP_ADD, rd, rs1, rs2);
		return;
	case 0x37: /* lui */
		dwu_insn_set(insn, DWU_OP_ADD, rd, DWU_NO_REG, c & ~0xfff);
		return;
	case 0x53: /* floating point: comparisons, conversions and moves out */
		if (c >> 27 >= 0x14 && !dwu_field(c, 27, 2))
			break;
		return;
	case 0x57: /* vectors: vsetvl, and moves out */
		if (funct == 7 || (funct == 2 && c >> 26 == 0x10))
			break;
		return;
	case 0x63:
		dwu_insn_goto(insn, DWU_OP_BRANCH,
			      (piece(c, 25, 6, 5) | piece(c, 8, 4, 1) |
			       piece(c, 7, 1, 11)) -
				      piece(c, 31, 1, 12));
		return;
	case 0x67: /* jalr */
		jump_to_register(insn, rd, rs1);
		return;
	case 0x6f: /* jal */
		dwu_insn_goto(insn,
			      rd == DWU_NO_REG ? DWU_OP_JUMP : DWU_OP_CALL,
			      (piece(c, 21, 10, 1) | piece(c, 20, 1, 11) |
			       piece(c, 12, 8, 12)) -
				      piece(c, 31, 1, 20));
		break;
	case 0x73:
		privileged(c, insn);
		return;
	case 0x07: /* the rest of floating point */
	case 0x27:
	case 0x43 ... 0x4f:
		return;
	}
	dwu_insn_clobber(insn, rd);
}

static bool decode(struct dwu_text *text, unsigned long pc,
		   struct dwu_insn *insn)
{
	unsigned int valid = dwu_text_seek(text, pc, 4);
	const u8 *bytes = text->bytes + (pc - text->start);
	u32 code = bytes[0] | bytes[1] << 8;

	*insn = DWU_INSN_INIT;
	insn->size = code % 4 == 3 ? 4 : 2;
	if (insn->size == 4)
		code |= bytes[2] << 16 | (u32)bytes[3] << 24;

	if (code == C_NOP || code == NOP)
		insn->op = DWU_OP_PADDING;
	else if (code % 4 == 0)
		quadrant_0(code, insn);
	else if (code % 4 == 1)
		quadrant_1(code, insn);
	else if (code % 4 == 2)
		quadrant_2(code, insn);
	else if (code % 32 == 31) /* longer than 32 bits */
		insn->op = DWU_OP_STOP;
	else
		full_size(code, insn);
	return insn->size <= valid;
}

/* What comes just before an indirect jump says more about it. */
static noinline enum dwu_op classify_jump(struct dwu_text *text,
					  unsigned long pc, u8 target)
{
	struct dwu_insn before;

	for (int size = 4; size; size -= 2) {
		if (!decode(text, pc - size, &before) || before.size != size)
			continue;
		if (dwu_insn_raises(&before, DWU_RISCV_SP))
			return DWU_OP_TAIL_CALL;
		/* An entry of a jump table was added to the table's address. */
		if (before.op == DWU_OP_ADD && before.regs[0] == target &&
		    before.index != DWU_NO_REG)
			return DWU_OP_SWITCH;
	}
	return target == REG_T1 || target == REG_T3 ? DWU_OP_TAIL_CALL :
						      DWU_OP_INDIRECT;
}

bool dwu_riscv_decode(struct dwu_text *text, unsigned long pc,
		      struct dwu_insn *insn)
{
	if (!decode(text, pc, insn))
		return false;
	if (insn->op == DWU_OP_INDIRECT)
		insn->op = classify_jump(text, pc, insn->base);
	return true;
}
