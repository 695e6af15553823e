/* SPDX-License-Identifier: GPL-2.0 */
/* A rule that was read from machine code. It needs no table beside it. */
#ifndef DWU_CODE_RULE_H
#define DWU_CODE_RULE_H

#include "core/table/table.h"

/* How a rule was found. Documentation/machine-code.rst describes each. */
enum dwu_method {
	DWU_BY_NOTHING,
	DWU_BY_RETURN,
	DWU_BY_PROLOGUE,
	DWU_BY_GUESSED_RETURN,
	DWU_BY_RECORD,
	/* The rest need the stack as well as the code. */
	DWU_BY_NEAREST_RECORD,
	DWU_BY_ENTRY,
	DWU_BY_STUB,
	DWU_BY_CALL,
	DWU_BY_FRAMELESS,
	DWU_BY_BORROWED_FRAME,
	DWU_BY_STACK_SWITCH,
	DWU_BY_WILD_CALL,
	DWU_BY_SIGNAL_FRAME,
	DWU_BY_STACK_BASE,
	DWU_BY_RUNTIME,
	DWU_BY_FRAME_POINTER,
	DWU_BY_CORRECTION,
	DWU_NR_METHODS
};

/* The CFA is the word at cfa_reg + slot, plus cfa_offset. */
#define DWU_CODE_CFA_SAVED 1
/* The caller's SP is not the CFA, but the word at CFA + slot. */
#define DWU_CODE_SP_SAVED 2
/* The caller's SP is not known, but is at least the CFA. */
#define DWU_CODE_SP_BOUND 4
/* @ra is a register's number. */
#define DWU_CODE_RA_IN_REG 8
/* This code builds its caller's frame, and has yet to do so. */
#define DWU_CODE_BUILDS_FRAME 0x10
/* With either of these, the rest of the rule is unused. */
#define DWU_CODE_SIGRETURN 0x20
#define DWU_CODE_OUTERMOST 0x40
/* With %DWU_CODE_SP_BOUND: the register @slot has that SP, if it is known. */
#define DWU_CODE_SP_IN_REG 0x80

#define DWU_CODE_LOST (-128)
#define DWU_CODE_FP_LOST 0x7fff
/* No ABI has more callee-saved registers than this, besides FP. */
#define DWU_CODE_SAVES 11

/**
 * struct dwu_code_rule - small enough to cache whole
 * @cfa_offset: CFA = @cfa_reg + this
 * @slot: in words; see the flags
 * @ra: where the return address is, in words from the CFA
 * @fp: likewise the caller's FP; 0 if FP is unchanged, or %DWU_CODE_FP_LOST
 * @cfa_reg: see @cfa_offset
 * @flags: DWU_CODE_CFA_SAVED and so on
 * @method: an &enum dwu_method
 * @saved: the other callee-saved registers, from the lowest number up: in words
 *	from dwu_code_saves_base(); 0 if unchanged, or %DWU_CODE_LOST
 */
struct dwu_code_rule {
	s32 cfa_offset;
	s16 slot;
	s16 ra;
	s16 fp;
	u8 cfa_reg;
	u8 flags;
	u8 method;
	s8 saved[DWU_CODE_SAVES];
};

/* In words from the CFA. Registers are saved near the return address. */
static inline int dwu_code_saves_base(const struct dwu_code_rule *rule)
{
	return rule->flags & DWU_CODE_RA_IN_REG ? 0 : rule->ra;
}

static inline u32 dwu_code_saved_regs(const struct dwu_abi *abi)
{
	return abi->callee_saved & ~BIT_ULL(abi->fp);
}

/* Does it take more than SP and FP to apply @rule? */
static inline bool dwu_code_needs_regs(const struct dwu_abi *abi,
				       const struct dwu_code_rule *rule)
{
	return (rule->cfa_reg != abi->sp && rule->cfa_reg != abi->fp) ||
	       rule->flags & (DWU_CODE_RA_IN_REG | DWU_CODE_SIGRETURN);
}

/* Turns a distance in bytes into words, if it is whole and fits a rule. */
static inline bool dwu_to_words(const struct dwu_abi *abi, s64 bytes,
				s16 *words)
{
	*words = bytes >> __builtin_ctz(abi->word_size);
	return *words * abi->word_size == bytes && *words != DWU_CODE_FP_LOST;
}

/* For &dwu_code_rule.saved, from an offset in bytes from the CFA. */
static inline s8 dwu_to_saved(const struct dwu_abi *abi,
			      const struct dwu_code_rule *rule, s64 bytes)
{
	s16 words;

	if (!dwu_to_words(abi,
			  bytes - dwu_code_saves_base(rule) * abi->word_size,
			  &words) ||
	    !words || words != (s8)words)
		return DWU_CODE_LOST;
	return words;
}

/* Does @rule take FP to point at a frame record, with no return to prove it? */
static inline bool dwu_is_record_rule(const struct dwu_code_rule *rule)
{
	return rule->method == DWU_BY_RECORD ||
	       rule->method == DWU_BY_NEAREST_RECORD ||
	       rule->method == DWU_BY_FRAME_POINTER;
}

void dwu_record_rule(const struct dwu_abi *abi, struct dwu_code_rule *rule);
void dwu_leaf_rule(const struct dwu_abi *abi, int frame_size,
		   struct dwu_code_rule *rule);
bool dwu_code_rule_from_cfi(const struct dwu_table *table,
			    const struct dwu_rule *cfi,
			    struct dwu_code_rule *rule);
struct dwu_column dwu_code_column(const struct dwu_abi *abi,
				  const struct dwu_code_rule *rule,
				  unsigned int column);

#endif /* DWU_CODE_RULE_H */
