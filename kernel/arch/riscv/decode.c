// SPDX-License-Identifier: GPL-2.0
/* What an RV64GC instruction does to the general registers and the PC. */
#include "arch/common/link.h"

#define REG_T0 5 /* the alternate link register */
#define REG_T1 6 /* for tail calls */
#define REG_T3 28 /* for a PLT's jump */

#define ECALL 0x00000073

static u32 bits(u32 code, unsigned int low, unsigned int count)
{
	return code >> low & (BIT_ULL(count) - 1);
}

/* Immediates are scattered: this moves a piece to its place. */
static s32 piece(u32 code, unsigned int low, unsigned int count,
		 unsigned int place)
{
	return bits(code, low, count) << place;
}

static void set_op(struct dwu_insn *insn, enum dwu_op op, u8 reg, u8 base,
		   s32 offset)
{
	insn->op = op;
	insn->regs[0] = reg ?: DWU_NO_REG;
	insn->base = base ?: DWU_NO_REG;
	insn->offset = offset;
}

static void overwrites(struct dwu_insn *insn, u8 reg)
{
	insn->regs[0] = reg ?: DWU_NO_REG;
}

static void jump_register(struct dwu_insn *insn, u8 link, u8 target)
{
	if (link == DWU_LINK_LR || link == REG_T0)
		insn->op = DWU_OP_CALL;
	else if (target == DWU_LINK_LR || target == REG_T0)
		set_op(insn, DWU_OP_RETURN, 0, target, 0);
	else if (target == REG_T1 || target == REG_T3)
		insn->op = DWU_OP_TAIL_CALL;
	else
		insn->op = DWU_OP_STOP;
}

static void decode_quadrant_0(u32 c, struct dwu_insn *insn)
{
	u8 rd = 8 + bits(c, 2, 3), funct = bits(c, 13, 3);

	if (!c)
		insn->op = DWU_OP_STOP;
	else if (!funct) /* c.addi4spn */
		set_op(insn, DWU_OP_ADD, rd, DWU_LINK_SP,
		       piece(c, 11, 2, 4) | piece(c, 7, 4, 6) |
			       piece(c, 6, 1, 2) | piece(c, 5, 1, 3));
	else if (funct >= 2 && funct <= 4) /* loads */
		overwrites(insn, rd);
}

static void decode_quadrant_1(u32 c, struct dwu_insn *insn)
{
	u8 rd = bits(c, 7, 5), funct = bits(c, 13, 3);

	if (!funct) /* c.addi */
		set_op(insn, DWU_OP_ADD, rd, rd,
		       bits(c, 2, 5) - piece(c, 12, 1, 5));
	else if (funct == 3 && rd == DWU_LINK_SP) /* c.addi16sp */
		set_op(insn, DWU_OP_ADD, rd, rd,
		       (piece(c, 6, 1, 4) | piece(c, 5, 1, 6) |
			piece(c, 3, 2, 7) | piece(c, 2, 1, 5)) -
			       piece(c, 12, 1, 9));
	else if (funct <= 3)
		overwrites(insn, rd);
	else if (funct == 4)
		overwrites(insn, 8 + rd % 8);
	else if (funct == 5) /* c.j */
		set_op(insn, DWU_OP_JUMP, 0, 0,
		       (piece(c, 11, 1, 4) | piece(c, 9, 2, 8) |
			piece(c, 8, 1, 10) | piece(c, 7, 1, 6) |
			piece(c, 6, 1, 7) | piece(c, 3, 3, 1) |
			piece(c, 2, 1, 5)) -
			       piece(c, 12, 1, 11));
	else /* c.beqz, c.bnez */
		set_op(insn, DWU_OP_BRANCH, 0, 0,
		       (piece(c, 10, 2, 3) | piece(c, 5, 2, 6) |
			piece(c, 3, 2, 1) | piece(c, 2, 1, 5)) -
			       piece(c, 12, 1, 8));
}

static void decode_quadrant_2(u32 c, struct dwu_insn *insn)
{
	u8 rd = bits(c, 7, 5), rs2 = bits(c, 2, 5), funct = bits(c, 13, 3);

	if (funct == 3) /* c.ldsp */
		set_op(insn, DWU_OP_LOAD, rd, DWU_LINK_SP,
		       piece(c, 12, 1, 5) | piece(c, 5, 2, 3) |
			       piece(c, 2, 3, 6));
	else if (funct == 7) /* c.sdsp */
		set_op(insn, DWU_OP_STORE, rs2, DWU_LINK_SP,
		       piece(c, 10, 3, 3) | piece(c, 7, 3, 6));
	else if (funct == 4 && !rs2 && !rd) /* c.ebreak */
		insn->op = DWU_OP_STOP;
	else if (funct == 4 && !rs2) /* c.jr, c.jalr */
		jump_register(insn, bits(c, 12, 1) ? DWU_LINK_LR : 0, rd);
	else if (funct == 4 && !bits(c, 12, 1)) /* c.mv */
		set_op(insn, DWU_OP_ADD, rd, rs2, 0);
	else if (!(funct % 2) && funct != 6)
		overwrites(insn, rd);
}

static void decode_full(u32 c, struct dwu_insn *insn)
{
	u8 rd = bits(c, 7, 5), rs1 = bits(c, 15, 5), funct = bits(c, 12, 3);
	s32 immediate = (s32)c >> 20;

	switch (bits(c, 0, 7)) {
	case 0x03: /* loads */
		set_op(insn, funct == 3 ? DWU_OP_LOAD : DWU_OP_OTHER, rd, rs1,
		       immediate);
		break;
	case 0x13: /* addi and its like */
		set_op(insn, funct ? DWU_OP_OTHER : DWU_OP_ADD, rd, rs1,
		       immediate);
		break;
	case 0x23: /* stores */
		if (funct == 3)
			set_op(insn, DWU_OP_STORE, bits(c, 20, 5), rs1,
			       (immediate & ~31) | rd);
		break;
	case 0x63:
		set_op(insn, DWU_OP_BRANCH, 0, 0,
		       (piece(c, 25, 6, 5) | piece(c, 8, 4, 1) |
			piece(c, 7, 1, 11)) -
			       piece(c, 31, 1, 12));
		break;
	case 0x67: /* jalr */
		jump_register(insn, rd, rs1);
		break;
	case 0x6f: /* jal */
		set_op(insn, rd ? DWU_OP_CALL : DWU_OP_JUMP, 0, 0,
		       (piece(c, 21, 10, 1) | piece(c, 20, 1, 11) |
			piece(c, 12, 8, 12)) -
			       piece(c, 31, 1, 20));
		break;
	case 0x73:
		/* ebreak and the returns from traps, but not wfi or fences */
		if (!funct && c != ECALL &&
		    (bits(c, 20, 5) == 1 || bits(c, 20, 5) == 2))
			insn->op = DWU_OP_STOP;
		overwrites(insn, rd);
		break;
	case 0x53: /* floating point: comparisons, conversions and moves out */
		if (bits(c, 27, 5) >= 0x14 && !bits(c, 27, 2))
			overwrites(insn, rd);
		break;
	case 0x07: /* the rest of floating point, and vectors */
	case 0x27:
	case 0x43 ... 0x4f:
	case 0x57:
		break;
	default:
		overwrites(insn, rd);
	}
}

bool dwu_arch_decode(struct dwu_walk *w, dwu_read_t read, unsigned long pc,
		     struct dwu_insn *insn)
{
	unsigned long low, high;

	if (!read(w, pc, 2, &low))
		return false;
	*insn = (struct dwu_insn)DWU_INSN_INIT;

	if (low % 4 == 3) {
		if (!read(w, pc + 2, 2, &high))
			return false;
		decode_full(high << 16 | low, insn);
		return true;
	}

	insn->size = 2;
	if (low % 4 == 0)
		decode_quadrant_0(low, insn);
	else if (low % 4 == 1)
		decode_quadrant_1(low, insn);
	else
		decode_quadrant_2(low, insn);
	return true;
}
