/* SPDX-License-Identifier: GPL-2.0 */
/* Rules from machine code, as a walk gets and keeps them. */
#ifndef DWU_LEARN_H
#define DWU_LEARN_H

#include "core/walk/look.h"

#define DWU_LESSONS 2048
#define DWU_EXACT_LESSONS 256

/* In a rule's flags: if it fails, the frame record is worth a try. */
#define DWU_CODE_USES_FP 0x10
/* In the flags of a rule with no method: what else the code turned out to be. */
#define DWU_CODE_UNFINISHED 0x20 /* cfa_offset is how far back was searched */
#define DWU_CODE_SIGRETURN 0x40
#define DWU_CODE_OUTERMOST 0x80

/**
 * struct dwu_lesson - what reading the code at one PC has shown, if only that
 *	there is no rule
 * @key: as in the rule cache, or from &dwu_walk_ops.shared_key
 * @proof: a hash of the bytes at the PC and at @witness; 0 for constant code
 * @witness: from the PC to the instruction on which @rule most depends
 * @rule: the result
 */
struct dwu_lesson {
	u64 key;
	u32 proof;
	s32 witness;
	struct dwu_code_rule rule;
};

/*
 * One CPU's, and used only by the outermost walk on it. Exact PCs are many and
 * seldom come twice, so they are kept from pushing return addresses out.
 */
struct dwu_lessons {
	struct dwu_lesson returns[DWU_LESSONS];
	struct dwu_lesson exact[DWU_EXACT_LESSONS];
};

bool dwu_has_learnt(struct dwu_walk *w, unsigned long ra);
void dwu_learn(struct dwu_walk *w, const struct dwu_frame *frame,
	       struct dwu_lesson *lesson);
void dwu_cache_lesson(struct dwu_walk *w, const struct dwu_lesson *lesson);

#endif /* DWU_LEARN_H */
