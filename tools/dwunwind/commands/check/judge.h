/* SPDX-License-Identifier: GPL-2.0 */
/* Reports where the effects of instructions contradict a rule of CFI. */
#ifndef TOOL_CHECK_JUDGE_H
#define TOOL_CHECK_JUDGE_H

#include "effects.h"
#include "findings.h"

/**
 * struct judge - the instruction that findings are put down to
 * @report: for the findings
 * @cfi: the section of CFI
 * @fde: the record
 * @reported: a bit for each kind of finding that @fde has had
 * @at: the instruction's address
 * @claim: its own rule
 */
struct judge {
	struct report *report;
	const struct cfi *cfi;
	const struct fde_entry *fde;
	u8 *reported;
	u64 at;
	struct claim claim;
};

/*
 * Holds @effects against @next, the rule that applies @when. Returns false if
 * the two may not mean the same CFA, so that @effects are of no further use.
 */
bool judge_rule(struct judge *judge, const struct effects *effects,
		const struct claim *next, const char *when);
void judge_return(struct judge *judge, const struct effects *effects);
void judge_call(struct judge *judge, const struct dwu_insn *insn);

static inline int pushed_by_call(const struct dwu_abi *abi)
{
	return abi->link == DWU_NO_REG ? abi->word_size : 0;
}

#endif /* TOOL_CHECK_JUDGE_H */
