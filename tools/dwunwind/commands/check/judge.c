// SPDX-License-Identifier: GPL-2.0
#include "judge.h"

#include <stdarg.h>

#include "output/notation.h"

static __printf(4, 5) void contradict(struct judge *j, enum finding_kind kind,
				      const char *when, const char *format, ...)
{
	u8 bit = kind == FINDING_WRONG_CFA ? 1 :
		 kind == FINDING_WRONG_RA  ? 2 :
					     4;
	struct finding f = { kind, j->at, 0, j->cfi, j->fde->offset };
	char cause[160];
	va_list args;

	/* With a wrong CFA, every slot would seem wrong too. */
	if (*j->reported & (bit | 1))
		return;
	*j->reported |= bit;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	report_add(j->report, f, "%s, %s", when, cause);
}

/* Returns whether @e and @rule are known to mean the same CFA. */
static bool compare_cfa(struct judge *j, const struct effects *e,
			const struct dwu_rule *rule, const char *when)
{
	const struct dwu_rule *before = j->claim.rule;
	struct value base = e->regs[rule->cfa_reg];
	const char *name = register_name(e->abi, rule->cfa_reg);

	if (rule->cfa_is_expr ||
	    value_is(base, HOLDS_ADDRESS, -(s64)rule->cfa_offset))
		return true;
	if (base.holds == HOLDS_UNKNOWN)
		return false;
	if (base.holds == HOLDS_ADDRESS) {
		contradict(j, FINDING_WRONG_CFA, when,
			   "the CFA is %s%+lld, but the CFI has %s%+d", name,
			   -base.number, name, rule->cfa_offset);
		return false;
	}
	/* If the rule changes as well, its author may know what was computed. */
	if (base.holds == HOLDS_OTHER &&
	    (before->cfa_is_expr || before->cfa_reg != rule->cfa_reg ||
	     before->cfa_offset != rule->cfa_offset))
		return false;
	contradict(j, FINDING_WRONG_CFA, when,
		   "%s holds something else, but the CFI has the CFA at %s%+d",
		   name, name, rule->cfa_offset);
	return false;
}

static void compare_column(struct judge *j, const struct effects *e,
			   unsigned int number, struct dwu_column column,
			   const char *when)
{
	struct dwu_column before = j->claim.columns[number];
	bool is_new = before.how != column.how || before.value != column.value;
	bool is_ra = number == DWU_COLUMN_RA;
	enum finding_kind kind = is_ra ? FINDING_WRONG_RA :
					 FINDING_WRONG_REGISTER;
	const char *whose = is_ra ? "return address" : "caller's ";
	const char *name = is_ra ? "" : register_name(e->abi, number);
	struct value value;

	if (column.how == DWU_AT_OFFSET)
		value = effects_slot(e, column.value);
	else if (column.how == DWU_IN_REGISTER &&
		 (u32)column.value < DWU_NR_REGS)
		value = e->regs[column.value];
	else
		return;
	if (value_is(value, HOLDS_CALLERS, number))
		return;

	for (unsigned int i = 0; i < e->nr_slots; i++)
		if (column.how == DWU_AT_OFFSET && is_new &&
		    value_is(e->slots[i].value, HOLDS_CALLERS, number))
			return contradict(
				j, kind, when,
				"the %s%s is at CFA%+lld, but the CFI has CFA%+d",
				whose, name, e->slots[i].offset, column.value);
	if (value.holds == HOLDS_UNKNOWN ?
		    column.how != DWU_AT_OFFSET || !e->all_slots :
		    value.holds == HOLDS_OTHER && is_new)
		return;
	if (column.how == DWU_AT_OFFSET)
		contradict(j, kind, when,
			   "the %s%s is not at CFA%+d, where the CFI has it",
			   whose, name, column.value);
	else
		contradict(j, kind, when,
			   "the %s%s is not in %s, where the CFI has it", whose,
			   name, register_name(e->abi, column.value));
}

bool judge_rule(struct judge *j, const struct effects *e,
		const struct claim *claim, const char *when)
{
	u64 columns = e->abi->callee_saved | BIT_ULL(DWU_COLUMN_RA);

	if (!compare_cfa(j, e, claim->rule, when))
		return false;
	for (; columns; columns &= columns - 1) {
		unsigned int number = __builtin_ctzll(columns);

		compare_column(j, e, number, claim->columns[number], when);
	}
	return true;
}

void judge_return(struct judge *j, const struct effects *e)
{
	const struct dwu_abi *abi = e->abi;
	struct dwu_column ra = j->claim.columns[DWU_COLUMN_RA];
	struct value sp = e->regs[abi->sp];
	const char *name = register_name(abi, abi->sp);
	int pushed = pushed_by_call(abi);

	if (sp.holds != HOLDS_ADDRESS)
		return;
	if (sp.number != -pushed)
		contradict(j, FINDING_WRONG_CFA, "at this return",
			   "the CFA is %s%+d, but the CFI makes it %s%+lld",
			   name, pushed, name, -sp.number);
	else if (pushed && ra.how == DWU_AT_OFFSET && ra.value != -pushed)
		contradict(
			j, FINDING_WRONG_RA, "at this return",
			"the return address is at CFA%+d, but the CFI has CFA%+d",
			-pushed, ra.value);
}

/* A walk uses the call's own rule for as long as the callee runs. */
void judge_call(struct judge *j, const struct dwu_insn *insn)
{
	struct dwu_column ra = j->claim.columns[DWU_COLUMN_RA];

	if (ra.how == DWU_IN_REGISTER && (u32)ra.value < DWU_NR_REGS &&
	    insn->clobbers >> ra.value & 1)
		contradict(
			j, FINDING_WRONG_RA, "during this call",
			"the return address is not in %s, where the CFI has it",
			register_name(j->cfi->section.abi, ra.value));
}
