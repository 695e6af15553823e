// SPDX-License-Identifier: GPL-2.0
/* What an SH-4 instruction does to the general registers, PR and the PC. */
#include "core/isa/fields.h"
#include "core/isa/sh/sh.h"

#define INSN_SIZE 2
#define WORD 4
/* Displacements count from two instructions further on. */
#define PC_AHEAD (2 * INSN_SIZE)
/* How many instructions before an indirect jump are looked at. */
#define LOOK_BACK 4

#define NOP 0x0009
#define RTS 0x000b

/* The two register fields, by the manual's names. */
static u8 rn(u16 code)
{
	return dwu_field(code, 8, 4);
}

static u8 rm(u16 code)
{
	return dwu_field(code, 4, 4);
}

static bool fetch(struct dwu_text *text, unsigned long addr, u16 *code)
{
	const u8 *bytes = dwu_text_at(text, addr, INSN_SIZE);

	if (bytes)
		*code = bytes[text->big_endian] | bytes[!text->big_endian] << 8;
	return bytes;
}

static s32 displacement(u16 code, unsigned int bits)
{
	return PC_AHEAD + dwu_signed_field(code, 0, bits) * INSN_SIZE;
}

static void delayed(struct dwu_insn *insn, enum dwu_op op, u8 base, s32 offset)
{
	dwu_insn_set(insn, op, DWU_NO_REG, base, offset);
	insn->delay = INSN_SIZE;
	if (op == DWU_OP_CALL)
		dwu_insn_clobber(insn, DWU_SH_PR);
}

static void push(struct dwu_insn *insn, u8 reg, u8 base)
{
	dwu_insn_set(insn, DWU_OP_STORE, reg, base, -WORD);
	dwu_insn_move_base(insn, base, -WORD);
}

static void pop(struct dwu_insn *insn, u8 reg, u8 base)
{
	dwu_insn_set(insn, DWU_OP_LOAD, reg, base, 0);
	dwu_insn_move_base(insn, base, WORD);
}

/* mac reads through both of its registers, and increments them. */
static void clobber_both(u16 code, struct dwu_insn *insn)
{
	dwu_insn_clobber(insn, rn(code));
	dwu_insn_clobber(insn, rm(code));
}

static void group_0(u16 code, struct dwu_insn *insn)
{
	switch (code % 16) {
	case 0x0:
	case 0x1:
		insn->op = DWU_OP_STOP;
		break;
	case 0x3:
		if (rm(code) == 0) /* bsrf */
			delayed(insn, DWU_OP_CALL, DWU_NO_REG, 0);
		else if (rm(code) == 2) /* braf */
			delayed(insn, DWU_OP_INDIRECT, DWU_NO_REG, 0);
		else if (rm(code) == 6) /* movli.l */
			dwu_insn_clobber(insn, 0);
		break;
	case 0x9:
		if (code == NOP)
			insn->op = DWU_OP_PADDING;
		else if (rm(code) == 2) /* movt */
			dwu_insn_clobber(insn, rn(code));
		break;
	case 0xa:
		if (rm(code) == 2) /* sts pr, Rn */
			dwu_insn_set(insn, DWU_OP_ADD, rn(code), DWU_SH_PR, 0);
		else
			dwu_insn_clobber(insn, rn(code));
		break;
	case 0xb:
		if (code == RTS)
			delayed(insn, DWU_OP_RETURN, DWU_SH_PR, 0);
		else if (rm(code) == 2) /* rte */
			delayed(insn, DWU_OP_STOP, DWU_NO_REG, 0);
		break;
	case 0x2: /* stc */
	case 0xc ... 0xe: /* mov @(r0, Rm), Rn */
		dwu_insn_clobber(insn, rn(code));
		break;
	case 0xf:
		clobber_both(code, insn);
	}
}

static void group_2(u16 code, struct dwu_insn *insn)
{
	switch (code % 16) {
	case 0x2: /* mov.l Rm, @Rn */
		dwu_insn_set(insn, DWU_OP_STORE, rm(code), rn(code), 0);
		break;
	case 0x4: /* mov.b Rm, @-Rn */
	case 0x5:
		dwu_insn_move_base(insn, rn(code), -(1 << code % 2));
		break;
	case 0x6:
		push(insn, rm(code), rn(code));
		break;
	case 0x9 ... 0xb: /* and, xor, or */
	case 0xd: /* xtrct */
		dwu_insn_clobber(insn, rn(code));
	}
}

static void group_3(u16 code, struct dwu_insn *insn)
{
	switch (code % 16) {
	case 0x8:
	case 0xc:
		dwu_insn_set(insn, code & 4 ? DWU_OP_ADD : DWU_OP_SUB, rn(code),
			     rn(code), 0);
		insn->index = rm(code);
		break;
	case 0x4: /* div1 */
	case 0xa ... 0xb: /* subc, subv */
	case 0xe ... 0xf: /* addc, addv */
		dwu_insn_clobber(insn, rn(code));
	}
}

static void group_4(u16 code, struct dwu_insn *insn)
{
	switch (code & 0xff) {
	case 0x0b: /* jsr */
		delayed(insn, DWU_OP_CALL, DWU_NO_REG, 0);
		return;
	case 0x2b: /* jmp */
		delayed(insn, DWU_OP_INDIRECT, rn(code), 0);
		return;
	case 0x22: /* sts.l pr, @-Rn */
		push(insn, DWU_SH_PR, rn(code));
		return;
	case 0x26: /* lds.l @Rn+, pr */
		pop(insn, DWU_SH_PR, rn(code));
		return;
	case 0x2a: /* lds Rn, pr */
		dwu_insn_set(insn, DWU_OP_ADD, DWU_SH_PR, rn(code), 0);
		return;
	case 0xe9: /* movua.l @Rn+, r0 */
		dwu_insn_move_base(insn, rn(code), WORD);
		fallthrough;
	case 0xa9:
		dwu_insn_clobber(insn, 0);
		return;
	case 0x11: /* cmp/pz */
	case 0x15: /* cmp/pl */
	case 0x1b: /* tas.b */
		return;
	}

	switch (code % 16) {
	case 0x2 ... 0x3: /* sts.l, stc.l */
		dwu_insn_move_base(insn, rn(code), -WORD);
		break;
	case 0x6 ... 0x7: /* lds.l, ldc.l */
		dwu_insn_move_base(insn, rn(code), WORD);
		break;
	case 0xa: /* lds */
	case 0xe: /* ldc */
		break;
	case 0xf:
		clobber_both(code, insn);
		break;
	default: /* shifts, dt */
		dwu_insn_clobber(insn, rn(code));
	}
}

static void group_6(u16 code, struct dwu_insn *insn)
{
	switch (code % 16) {
	case 0x2: /* mov.l @Rm, Rn */
		dwu_insn_set(insn, DWU_OP_LOAD, rn(code), rm(code), 0);
		break;
	case 0x3: /* mov */
		dwu_insn_set(insn, DWU_OP_ADD, rn(code), rm(code), 0);
		break;
	case 0x6:
		pop(insn, rn(code), rm(code));
		break;
	case 0x4: /* mov.b @Rm+, Rn */
	case 0x5:
		dwu_insn_move_base(insn, rm(code), 1 << code % 2);
		fallthrough;
	default:
		dwu_insn_clobber(insn, rn(code));
	}
}

/* In these two groups the only register is r0, and Rn's field is an opcode. */
static void groups_8_and_c(u16 code, struct dwu_insn *insn)
{
	switch (code >> 8) {
	case 0x89: /* bt, bf */
	case 0x8b:
		dwu_insn_goto(insn, DWU_OP_BRANCH, displacement(code, 8));
		break;
	case 0x8d: /* bt/s, bf/s */
	case 0x8f:
		delayed(insn, DWU_OP_BRANCH, DWU_NO_REG, displacement(code, 8));
		break;
	case 0xc3: /* trapa: a system call, or else a breakpoint or BUG() */
		if ((code & 0xf0) != 0x10)
			insn->op = DWU_OP_STOP;
		fallthrough;
	case 0x84 ... 0x85: /* loads */
	case 0xc4 ... 0xc7: /* loads, mova */
	case 0xc9 ... 0xcb: /* and, xor, or */
		dwu_insn_clobber(insn, 0);
	}
}

/* An fmov moves one word, unless FPSCR.SZ is set. No prologue sets it. */
static void floating_point(u16 code, struct dwu_insn *insn)
{
	if (code % 16 == 0x9)
		dwu_insn_move_base(insn, rm(code), WORD);
	else if (code % 16 == 0xb)
		dwu_insn_move_base(insn, rn(code), -WORD);
	else if (code % 16 == 0xf || code == 0xfffd) /* undefined */
		insn->op = DWU_OP_STOP;
}

static void decode(u16 code, struct dwu_insn *insn)
{
	*insn = DWU_INSN_INIT;
	insn->size = INSN_SIZE;

	switch (code >> 12) {
	case 0x0:
		group_0(code, insn);
		break;
	case 0x1: /* mov.l Rm, @(disp, Rn) */
		dwu_insn_set(insn, DWU_OP_STORE, rm(code), rn(code),
			     code % 16 * WORD);
		break;
	case 0x2:
		group_2(code, insn);
		break;
	case 0x3:
		group_3(code, insn);
		break;
	case 0x4:
		group_4(code, insn);
		break;
	case 0x5: /* mov.l @(disp, Rm), Rn */
		dwu_insn_set(insn, DWU_OP_LOAD, rn(code), rm(code),
			     code % 16 * WORD);
		break;
	case 0x6:
		group_6(code, insn);
		break;
	case 0x7: /* add #imm, Rn */
		dwu_insn_set(insn, DWU_OP_ADD, rn(code), rn(code), (s8)code);
		break;
	case 0x8:
	case 0xc:
		groups_8_and_c(code, insn);
		break;
	case 0x9: /* literals */
	case 0xd:
		dwu_insn_clobber(insn, rn(code));
		break;
	case 0xa: /* bra */
		delayed(insn, DWU_OP_JUMP, DWU_NO_REG, displacement(code, 12));
		break;
	case 0xb: /* bsr */
		delayed(insn, DWU_OP_CALL, DWU_NO_REG, displacement(code, 12));
		break;
	case 0xe: /* mov #imm, Rn */
		dwu_insn_set(insn, DWU_OP_ADD, rn(code), DWU_NO_REG, (s8)code);
		break;
	default:
		floating_point(code, insn);
	}
}

/* What comes just before an indirect jump says more about it. */
static noinline enum dwu_op classify_jump(struct dwu_text *text,
					  unsigned long pc)
{
	struct dwu_insn before;
	u16 code;

	for (int i = 1; i <= LOOK_BACK; i++) {
		if (!fetch(text, pc - i * INSN_SIZE, &code))
			break;
		decode(code, &before);
		if (before.op >= DWU_OP_BRANCH)
			break;
		if (dwu_insn_raises(&before, DWU_SH_SP))
			return DWU_OP_TAIL_CALL;
	}
	return DWU_OP_INDIRECT;
}

bool dwu_sh_decode(struct dwu_text *text, unsigned long pc,
		   struct dwu_insn *insn)
{
	u16 code, literal;

	if (!fetch(text, pc, &code))
		return false;
	decode(code, insn);
	if (insn->op == DWU_OP_INDIRECT)
		insn->op = classify_jump(text, pc);

	/* "mov.w @(disp, pc), Rn" gets the size of a frame over 127 bytes. */
	if (code >> 12 == 0x9 &&
	    fetch(text, pc + PC_AHEAD + (u8)code * INSN_SIZE, &literal)) {
		insn->clobbers = 0;
		dwu_insn_set(insn, DWU_OP_ADD, rn(code), DWU_NO_REG,
			     (s16)literal);
	}
	return true;
}
