// SPDX-License-Identifier: GPL-2.0
/* Tries the ways to a rule in turn. */
#include "core/code/reader.h"

#include "core/code/methods.h"

/* With a small budget, how far to read ahead before turning to the prologue. */
#define QUICK_LOOK 160

/* Makes the rule of a frame whose FP points at its record. */
void dwu_record_rule(const struct dwu_abi *abi, struct dwu_code_rule *rule)
{
	*rule = (struct dwu_code_rule){
		.cfa_reg = abi->fp,
		.cfa_offset = abi->record + 2 * abi->word_size,
		.ra = -1,
		.fp = -2,
		.flags = abi->record_ends_frame ? 0 : DWU_CODE_SP_BOUND,
		.method = DWU_BY_RECORD,
	};
	memset(rule->saved, DWU_CODE_LOST, sizeof(rule->saved));
}

/**
 * dwu_read_rule() - find a frame's rule from its code
 * @r: the reader. Afterwards its budget says how much was left, and its text
 *	whether any code was missed.
 * @pc: the frame's PC
 * @exact: @pc is not a return address
 * @budget: the most instructions to decode, such as %DWU_MAX_FRAME_INSNS
 * @rule: the result. Its method is %DWU_BY_NOTHING if there is none.
 *
 * The result depends on nothing but the code. It is seldom wrong, but a walk
 * must still check the return address that it leads to.
 *
 * Return: whether there is a rule.
 */
bool dwu_read_rule(struct dwu_code_reader *r, unsigned long pc, bool exact,
		   int budget, struct dwu_code_rule *rule)
{
	struct dwu_paths *s = &r->paths;
	struct dwu_code_rule other;
	int kept;

	*rule = (struct dwu_code_rule){};
	r->searched = 0;
	r->uses_fp = false;
	s->may_be_case = !exact;
	s->witness = pc;
	s->text.size = 0;
	s->text.missed = false;
	s->budget = budget;
	s->thorough = budget > DWU_MAX_WALK_JIT_INSNS;
	if (!s->abi->decode)
		return false;

	/* Some is kept for the second method, which is the quicker in a JIT. */
	kept = s->thorough ? budget / 4 : max(budget - QUICK_LOOK, 0);
	s->budget -= kept;
	dwu_read_ahead(s, pc, exact, rule);
	s->budget += kept;
	r->uses_fp = s->uses_fp;
	if (rule->method == DWU_BY_RETURN)
		return true;
	/* The other methods are only sound once the first has had its chance. */
	if (!kept && s->budget <= 0) {
		*rule = (struct dwu_code_rule){};
		return false;
	}
	/* Code that has run out of paths may be a stub, with no prologue. */
	s->in_function = !exact || s->budget <= kept;

	if (dwu_read_prologue(s, pc, exact, &r->searched, &other)) {
		*rule = other;
	} else if (r->uses_fp &&
		   (!rule->method || rule->fp == DWU_CODE_FP_LOST)) {
		/* Code does not use a register that only its callers have set. */
		dwu_record_rule(s->abi, rule);
	}
	return rule->method;
}

/*
 * Goes on with the search for the prologue of the return address @pc, from
 * @r->searched, where an earlier one ran out of budget.
 */
bool dwu_read_further(struct dwu_code_reader *r, unsigned long pc, int budget,
		      struct dwu_code_rule *rule)
{
	r->paths.text.size = 0;
	r->paths.text.missed = false;
	r->paths.budget = budget;
	r->paths.thorough = budget > DWU_MAX_WALK_JIT_INSNS;
	r->paths.witness = pc;
	r->paths.may_be_case = false;
	r->paths.in_function = true;
	return dwu_read_prologue(&r->paths, pc, false, &r->searched, rule);
}

/* As dwu_read_rule(), where the function is thought to begin at @entry. */
bool dwu_read_rule_from(struct dwu_code_reader *r, unsigned long entry,
			unsigned long pc, int budget,
			struct dwu_code_rule *rule)
{
	r->paths.text.size = 0;
	r->paths.budget = budget;
	r->paths.thorough = budget > DWU_MAX_WALK_JIT_INSNS;
	r->paths.may_be_case = false;
	return dwu_read_from_entry(&r->paths, entry, pc, rule);
}

/* Does a call end at @ra? If so, @target is what it calls, or 0 if unknown. */
bool dwu_follows_call(struct dwu_code_reader *r, unsigned long ra,
		      unsigned long *target)
{
	const struct dwu_abi *abi = r->paths.abi;
	struct dwu_text *text = &r->paths.text;
	struct dwu_insn insn;

	text->size = 0;
	if (!abi->decode || ra & (abi->insn_align - 1))
		return false;
	for (int size = abi->max_call_size; size; size -= abi->insn_align) {
		if (abi->decode(text, ra - size, &insn) &&
		    insn.op == DWU_OP_CALL && insn.size + insn.delay == size) {
			*target = insn.offset ? ra - size + insn.offset : 0;
			return true;
		}
	}
	return false;
}

/* Returns what @rule says of a register or %DWU_COLUMN_RA, in CFI's terms. */
struct dwu_column dwu_code_column(const struct dwu_abi *abi,
				  const struct dwu_code_rule *rule,
				  unsigned int column)
{
	const struct dwu_column lost = { .how = DWU_UNDEFINED };
	u32 others = dwu_code_saved_regs(abi);
	unsigned int rank = 0;
	int words;

	if (column == DWU_COLUMN_RA) {
		if (rule->flags & DWU_CODE_RA_IN_REG)
			return (struct dwu_column){ .how = DWU_IN_REGISTER,
						    .value = rule->ra };
		words = rule->ra;
	} else if (column == abi->sp) {
		if (rule->flags & DWU_CODE_SP_BOUND)
			return lost;
		if (!(rule->flags & DWU_CODE_SP_SAVED))
			return (struct dwu_column){ .how = DWU_IS_OFFSET };
		words = rule->slot;
	} else if (column == abi->fp) {
		if (rule->fp == DWU_CODE_FP_LOST)
			return lost;
		if (!rule->fp)
			return (struct dwu_column){ .how = DWU_SAME };
		words = rule->fp;
	} else {
		if (!(others >> column & 1))
			return lost;
		for (others &= BIT_ULL(column) - 1; others;
		     others &= others - 1)
			rank++;
		if (rule->saved[rank] == DWU_CODE_LOST)
			return lost;
		if (!rule->saved[rank])
			return (struct dwu_column){ .how = DWU_SAME };
		words = dwu_code_saves_base(rule) + rule->saved[rank];
	}
	return (struct dwu_column){ .how = DWU_AT_OFFSET,
				    .value = words * abi->word_size };
}
