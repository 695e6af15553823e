/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a run of instructions does to a frame. It starts from what one rule of
 * CFI claims, so that the result can be held against a later rule.
 */
#ifndef TOOL_CHECK_EFFECTS_H
#define TOOL_CHECK_EFFECTS_H

#include "core/isa/insn.h"
#include "core/table/table.h"

#define MAX_SLOTS 64

enum holds {
	HOLDS_UNKNOWN, /* anything, so it contradicts no rule */
	HOLDS_OTHER, /* a known value was overwritten by an unknown one */
	HOLDS_NUMBER,
	HOLDS_ADDRESS, /* the CFA plus @number */
	HOLDS_CALLERS, /* the caller's value of the column @number */
};

struct value {
	enum holds holds;
	s64 number;
};

/* A rule of CFI, with the ABI's defaults filled in. */
struct claim {
	const struct dwu_rule *rule;
	struct dwu_column columns[DWU_NR_COLUMNS];
};

/**
 * struct effects - what is known at one instruction
 * @abi: the architecture
 * @regs: by DWARF number
 * @slots: words of the stack, by their offset from the CFA
 * @nr_slots: their number
 * @all_slots: the run began with an empty frame, and has seen every store to it
 */
struct effects {
	const struct dwu_abi *abi;
	struct value regs[DWU_NR_REGS];
	struct slot {
		s64 offset;
		struct value value;
	} slots[MAX_SLOTS];
	unsigned int nr_slots;
	bool all_slots;
};

/* Returns false for a rule that does not describe an ordinary frame. */
bool claim_read(struct claim *claim, const struct dwu_table *table,
		const struct dwu_rule *rule);

/* Takes @claim as true, and keeps whatever else is known. */
void effects_assume(struct effects *effects, const struct claim *claim);
void effects_run(struct effects *effects, const struct dwu_insn *insn);
struct value effects_slot(const struct effects *effects, s64 offset);

static inline bool value_is(struct value value, enum holds holds, s64 number)
{
	return value.holds == holds && value.number == number;
}

#endif /* TOOL_CHECK_EFFECTS_H */
