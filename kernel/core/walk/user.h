/* SPDX-License-Identifier: GPL-2.0 */
/* Looks up a user frame's CFI, and sets aside what is known to mislead. */
#ifndef DWU_USER_H
#define DWU_USER_H

#include "core/walk/scan.h"
#include "core/walk/store.h"

/*
 * RISC-V's signal trampoline is marked as one, but its frame is not described.
 * glibc's arm64 resolver forgets what the PLT has pushed, and so has the return
 * address in its caller's frame.
 */
static inline bool dwu_is_known_wrong(const struct dwu_table *table,
				      const struct dwu_rule *rule)
{
	const struct dwu_abi *abi = table->abi;
	const struct dwu_save *save;

	if (abi->link == DWU_NO_REG || rule->cfa_is_expr ||
	    (rule->cfa_reg != abi->sp && rule->cfa_reg != abi->fp))
		return false;
	if (rule->signal)
		return !rule->cfa_offset;
	dwu_for_each_save(save, table, rule)
		if (save->column == DWU_COLUMN_RA && save->how == DWU_AT_OFFSET)
			return save->value >= 0;
	return false;
}

/* At its first instruction, that resolver's rule is like any other function's. */
static inline bool dwu_leads_into_wrong(const struct dwu_table *table,
					const struct dwu_rule *rule,
					unsigned long offset)
{
	offset += table->abi->insn_align;
	return !rule->cfa_offset &&
	       dwu_is_known_wrong(table, dwu_table_lookup(table, offset));
}

/*
 * A signal trampoline with no CFI is "returned" to with no call before it, so
 * the byte before it may be the last of some other function.
 */
static inline const struct dwu_rule *
dwu_rule_at_boundary(struct dwu_walk *w, const struct dwu_frame *frame,
		     const struct dwu_table *table, unsigned long offset)
{
	const struct dwu_rule *rule =
		dwu_table_lookup(table, offset - !frame->exact);

	if (!frame->exact && rule->kind != DWU_RULE_NO_CFI && !rule->signal &&
	    dwu_table_lookup(table, offset) != rule &&
	    dwu_is_sigreturn(w, frame))
		return &dwu_rule_no_cfi;
	return rule;
}

/* Returns the rule for a user frame at @offset in @table. */
static __always_inline struct dwu_found
dwu_user_rule(struct dwu_walk *w, const struct dwu_frame *frame,
	      const struct dwu_table *table, unsigned long offset)
{
	const struct dwu_rule *rule = dwu_table_lookup_inner(table, offset);

	if (unlikely(!rule))
		rule = dwu_rule_at_boundary(w, frame, table, offset);
	if (unlikely(rule->kind == DWU_RULE_GENERAL) &&
	    (dwu_is_known_wrong(table, rule) ||
	     (frame->exact && dwu_leads_into_wrong(table, rule, offset))))
		rule = &dwu_rule_no_cfi;
	if (frame->exact && w->reader && dwu_is_corrected(w, frame))
		rule = &dwu_rule_no_cfi;
	return (struct dwu_found){ rule, table };
}

#endif /* DWU_USER_H */
