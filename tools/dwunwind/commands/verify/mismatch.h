/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions at which the unwinder's answer was not the true stack. */
#ifndef TOOL_VERIFY_MISMATCH_H
#define TOOL_VERIFY_MISMATCH_H

#include "process/space.h"

/* Of two for one instruction, the earlier here is kept. */
enum mismatch_kind {
	MISMATCH_WALK, /* the fast walk differs from single steps */
	MISMATCH_CALLER,
	MISMATCH_NEEDED_REGISTER, /* and a frame further up depends on it */
	/* The rest are warnings. */
	MISMATCH_REGISTER,
	MISMATCH_OUTERMOST,
	MISMATCH_SWITCH,
	MISMATCH_GUESS,
	MISMATCH_NO_GUESS, /* no CFI, and the walk stopped */
	MISMATCH_NO_CFI, /* no CFI, but the guess was right */
	NR_MISMATCH_KINDS
};

/**
 * struct mismatch - one wrong answer
 * @kind: see above
 * @site: the instruction whose rule gave it
 * @caller: the true return address
 * @found: the unwinder's return address, or value of @reg
 * @wanted: the true value of the same
 * @sp_error: the unwinder's CFA less the true one, or 0 if not known
 * @reg: the register, by DWARF number
 * @end: why the walk stopped, or %DWU_GOING
 */
struct mismatch {
	enum mismatch_kind kind;
	struct site site;
	struct site caller;
	unsigned long found;
	unsigned long wanted;
	long sp_error;
	unsigned int reg;
	enum dwu_end end;
};

/* How a whole walk compares with the true stack */
enum outcome {
	OUTCOME_RIGHT,
	OUTCOME_CUT,
	OUTCOME_WRONG,
	NR_OUTCOMES
};

struct totals {
	u64 instructions;
	u64 unchecked; /* of those, run where no caller is known */
	u64 outcomes[NR_OUTCOMES]; /* of the others */
	size_t errors;
	size_t warnings;
};

bool mismatch_known(const struct mismatch *mismatch);
void mismatch_add(const struct mismatch *mismatch);

/* Sets @totals' errors and warnings. */
void mismatches_print(struct totals *totals, bool cfi_hidden);

#endif /* TOOL_VERIFY_MISMATCH_H */
