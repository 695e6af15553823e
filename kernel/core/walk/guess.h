/* SPDX-License-Identifier: GPL-2.0 */
/*
 * User frames with no CFI. arch/<name>/user_guess.c has these, and is portable
 * like the rest of the walk: it sees the task only through &dwu_walk.ops.
 */
#ifndef DWU_GUESS_H
#define DWU_GUESS_H

#include "core/walk/walk.h"

/* For &dwu_walk_ops.fallback: signal frames, frame pointers, checked guesses. */
enum dwu_end dwu_arch_user_guess(struct dwu_walk *w, struct dwu_frame *caller,
				 struct dwu_regs *regs);

/* Does the code at @pc return from a signal handler? */
bool dwu_arch_is_sigreturn(struct dwu_walk *w, unsigned long pc);

/* Is this general rule of a kind that is known to be wrong? */
bool dwu_arch_distrusts(const struct dwu_table *table,
			const struct dwu_rule *rule);

/*
 * Returns the rule for a user frame at @offset in @table. A signal trampoline
 * with no CFI is "returned" to with no call before it, so the byte before it
 * may be the last of some other function.
 */
static __always_inline const struct dwu_rule *
dwu_user_rule(struct dwu_walk *w, const struct dwu_frame *frame,
	      const struct dwu_table *table, unsigned long offset)
{
	const struct dwu_rule *rule;

	w->table = table;
	rule = dwu_table_lookup(table, offset - !frame->exact);
	if (!frame->exact && rule->kind != DWU_RULE_NO_CFI && !rule->signal &&
	    dwu_table_lookup(table, offset) != rule &&
	    dwu_arch_is_sigreturn(w, frame->pc))
		return &dwu_rule_no_cfi;
	if (unlikely(rule->kind == DWU_RULE_GENERAL) &&
	    dwu_arch_distrusts(table, rule))
		return &dwu_rule_no_cfi;
	return rule;
}

#endif /* DWU_GUESS_H */
