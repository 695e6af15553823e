// SPDX-License-Identifier: GPL-2.0
#include "effects.h"

static const struct value unknown = { HOLDS_UNKNOWN };

bool claim_read(struct claim *claim, const struct dwu_table *table,
		const struct dwu_rule *rule)
{
	const struct dwu_abi *abi = table->abi;
	const struct dwu_save *save;

	if (rule->kind > DWU_RULE_GENERAL || rule->signal)
		return false;
	claim->rule = rule;
	for (unsigned int i = 0; i < DWU_NR_COLUMNS; i++)
		claim->columns[i] = (struct dwu_column){
			.how = (u64)abi->callee_saved >> i & 1 ?
				       DWU_IN_REGISTER :
				       DWU_UNDEFINED,
			.value = i,
		};
	dwu_for_each_save(save, table, rule) {
		struct dwu_column *column = &claim->columns[save->column];

		/* As in longjmp(), the caller is not the one that called. */
		if (save->column == abi->sp)
			return false;
		if (save->how == DWU_SAME)
			continue;
		column->how = save->how;
		column->value = save->value;
	}
	return true;
}

static struct slot *find_slot(const struct effects *e, s64 offset)
{
	for (unsigned int i = 0; i < e->nr_slots; i++)
		if (e->slots[i].offset == offset)
			return (struct slot *)&e->slots[i];
	return NULL;
}

struct value effects_slot(const struct effects *e, s64 offset)
{
	const struct slot *slot = find_slot(e, offset);

	return slot ? slot->value : unknown;
}

static void set_slot(struct effects *e, s64 offset, struct value held)
{
	struct slot *slot = find_slot(e, offset);

	if (!slot && e->nr_slots < MAX_SLOTS)
		slot = &e->slots[e->nr_slots++];
	if (slot)
		*slot = (struct slot){ offset, held };
	else
		e->all_slots = false;
}

void effects_assume(struct effects *e, const struct claim *claim)
{
	const struct dwu_rule *rule = claim->rule;

	for (unsigned int i = 0; i < DWU_NR_COLUMNS; i++) {
		const struct dwu_column *column = &claim->columns[i];
		const struct value callers = { HOLDS_CALLERS, i };

		if (column->how == DWU_AT_OFFSET)
			set_slot(e, column->value, callers);
		else if (column->how == DWU_IN_REGISTER &&
			 (u32)column->value < DWU_NR_REGS)
			e->regs[column->value] = callers;
	}
	if (!rule->cfa_is_expr)
		e->regs[rule->cfa_reg] =
			(struct value){ HOLDS_ADDRESS, -(s64)rule->cfa_offset };
}

/* An operand that is absent counts as 0. */
static struct value get(const struct effects *e, u8 reg)
{
	return reg < DWU_NR_REGS ? e->regs[reg] :
				   (struct value){ HOLDS_NUMBER };
}

/* An unknown value is hardly the very one that it replaces. */
static struct value replace(struct value old, struct value new)
{
	if (new.holds > HOLDS_OTHER)
		return new;
	return old.holds > HOLDS_OTHER ? (struct value){ HOLDS_OTHER } :
					 unknown;
}

static void set(struct effects *e, u8 reg, struct value held)
{
	/* SuperH marks an atomic sequence so. The kernel undoes it on any entry. */
	if (e->abi == &dwu_abi_sh && reg == e->abi->sp &&
	    held.holds == HOLDS_NUMBER && held.number < 0)
		return;
	if (reg < DWU_NR_REGS)
		e->regs[reg] = replace(e->regs[reg], held);
}

static struct value sum(struct value a, struct value b, int sign)
{
	if (sign > 0 && a.holds == HOLDS_NUMBER)
		swap(a, b);
	if (value_is(b, HOLDS_NUMBER, 0))
		return a;
	if (b.holds != HOLDS_NUMBER ||
	    (a.holds != HOLDS_NUMBER && a.holds != HOLDS_ADDRESS))
		return unknown;
	a.number += sign * b.number;
	return a.number == (s32)a.number ? a : unknown;
}

static struct value plus(struct value held, s64 number)
{
	return sum(held, (struct value){ HOLDS_NUMBER, number }, 1);
}

static void transfer(struct effects *e, const struct dwu_insn *insn, u8 reg,
		     struct value address)
{
	bool on_stack = address.holds == HOLDS_ADDRESS;
	struct value old = on_stack ? effects_slot(e, address.number) : unknown;
	struct value new = reg < DWU_NR_REGS ? e->regs[reg] : unknown;

	if (insn->op == DWU_OP_LOAD) {
		/* A narrower store, which is not seen, may have changed these. */
		set(e, reg, old.holds == HOLDS_NUMBER ? unknown : old);
	} else if (!on_stack) {
		e->all_slots = false;
	} else if (new.holds != HOLDS_UNKNOWN ||
		   !value_is(old, HOLDS_CALLERS,
			     reg == e->abi->link ? DWU_COLUMN_RA : reg)) {
		/* Otherwise a register is only being saved a second time. */
		set_slot(e, address.number, replace(old, new));
	}
}

void effects_run(struct effects *e, const struct dwu_insn *insn)
{
	struct value base = get(e, insn->base);
	struct value address = plus(base, insn->offset);

	switch (insn->op) {
	case DWU_OP_ADD:
	case DWU_OP_SUB:
		set(e, insn->regs[0],
		    sum(address, get(e, insn->index),
			insn->op == DWU_OP_ADD ? 1 : -1));
		break;
	case DWU_OP_LOAD:
	case DWU_OP_STORE:
		transfer(e, insn, insn->regs[0], address);
		if (insn->regs[1] != DWU_NO_REG)
			transfer(e, insn, insn->regs[1],
				 plus(address, e->abi->word_size));
		break;
	}
	/* "pop %rsp" loads the register that it also moves. */
	if (insn->op != DWU_OP_LOAD || insn->moved != insn->regs[0])
		set(e, insn->moved, plus(base, insn->adjust));
	for (u32 left = insn->clobbers; left; left &= left - 1)
		set(e, __builtin_ctz(left), unknown);
}
