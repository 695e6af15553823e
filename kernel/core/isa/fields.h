/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for the decoders of instructions that are made of bit fields. */
#ifndef DWU_FIELDS_H
#define DWU_FIELDS_H

#include "core/isa/insn.h"

static inline u32 dwu_field(u32 code, unsigned int low, unsigned int count)
{
	return code >> low & (BIT_ULL(count) - 1);
}

static inline s32 dwu_signed_field(u32 code, unsigned int low,
				   unsigned int count)
{
	return sign_extend64(dwu_field(code, low, count), count - 1);
}

static inline void dwu_insn_set(struct dwu_insn *insn, enum dwu_op op, u8 reg,
				u8 base, s32 offset)
{
	insn->op = op;
	insn->regs[0] = reg;
	insn->base = base;
	insn->offset = offset;
}

/* For a branch, a jump or a call. */
static inline void dwu_insn_goto(struct dwu_insn *insn, enum dwu_op op,
				 s32 offset)
{
	insn->op = op;
	insn->offset = offset;
}

static inline void dwu_insn_clobber(struct dwu_insn *insn, u8 reg)
{
	if (reg != DWU_NO_REG)
		insn->clobbers |= BIT_ULL(reg);
}

static inline void dwu_insn_move_base(struct dwu_insn *insn, u8 base,
				      s32 adjust)
{
	insn->base = base;
	insn->moved = base;
	insn->adjust = adjust;
}

/* Is this the step of an epilogue that frees the frame, or a part of it? */
static inline bool dwu_insn_raises(const struct dwu_insn *insn, u8 sp)
{
	if (insn->op == DWU_OP_ADD && insn->regs[0] == sp)
		return insn->offset > 0;
	return insn->moved == sp && insn->adjust > 0;
}

/*
 * Do these two 4-byte instructions, the second a system call, start at @pc? An
 * @exact PC may also be at the second, or past it while the call is being made.
 */
static inline bool dwu_is_at_syscall(struct dwu_text *text, unsigned long pc,
				     bool exact, const char *code)
{
	for (int back = exact ? 8 : 0; back >= 0; back -= 4)
		if (dwu_text_is(text, pc - back, code, 8))
			return true;
	return false;
}

#endif /* DWU_FIELDS_H */
