// SPDX-License-Identifier: GPL-2.0
/* Tries the ways to a rule in turn. */
#include "core/code/reader.h"

#include "core/code/methods.h"

/* How far a glance reads ahead. */
#define GLANCE 96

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

static void start(struct dwu_paths *s, int budget)
{
	s->text.size = 0;
	s->text.missed = false;
	s->budget = budget;
	s->thorough = budget > DWU_MAX_WALK_JIT_INSNS;
	s->may_be_case = false;
}

/* Spends at most @limit. Returns whether the rule is a sure one. */
static bool read_ahead(struct dwu_code_reader *r, unsigned long pc, bool exact,
		       int limit, struct dwu_code_rule *rule)
{
	struct dwu_paths *s = &r->paths;
	int kept = max(s->budget - limit, 0);

	r->searched = 0;
	s->witness = pc;
	s->budget -= kept;
	dwu_read_ahead(s, pc, exact, rule);
	r->uses_fp = s->uses_fp;
	r->has_more_ahead = s->budget <= 0;
	/* Code that has run out of paths may be a stub, with no prologue. */
	s->in_function = !exact || r->has_more_ahead;
	s->budget += kept;
	return rule->method == DWU_BY_RETURN;
}

/* @rule is what reading ahead has given, and stays if nothing is better. */
static bool read_behind(struct dwu_code_reader *r, unsigned long pc, bool exact,
			struct dwu_code_rule *rule)
{
	struct dwu_paths *s = &r->paths;
	struct dwu_code_rule other;

	/* These methods are only sound once the first has had its chance. */
	if (s->budget <= 0) {
		*rule = (struct dwu_code_rule){};
		return false;
	}
	s->may_be_case = !exact;
	if (dwu_read_prologue(s, pc, exact, &r->searched, &other)) {
		*rule = other;
	} else if (r->uses_fp &&
		   (!rule->method || rule->fp == DWU_CODE_FP_LOST)) {
		/* Code does not use a register that only its callers have set. */
		dwu_record_rule(s->abi, rule);
	}
	return rule->method;
}

/* With a small budget, the second method is the quicker. */
static int ahead_share(const struct dwu_paths *s)
{
	return s->thorough ? s->budget - s->budget / 4 : GLANCE;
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
	start(&r->paths, budget);
	return read_ahead(r, pc, exact, ahead_share(&r->paths), rule) ||
	       read_behind(r, pc, exact, rule);
}

/*
 * The first few instructions of dwu_read_rule(). If they give no sure rule, the
 * caller may look at the guesses before it goes on with dwu_read_rest().
 */
bool dwu_glance(struct dwu_code_reader *r, unsigned long pc, bool exact,
		int budget, struct dwu_code_rule *rule)
{
	start(&r->paths, budget);
	return read_ahead(r, pc, exact, GLANCE, rule);
}

bool dwu_read_rest(struct dwu_code_reader *r, unsigned long pc, bool exact,
		   struct dwu_code_rule *rule)
{
	struct dwu_paths *s = &r->paths;

	return (s->thorough && r->has_more_ahead &&
		read_ahead(r, pc, exact, ahead_share(s), rule)) ||
	       read_behind(r, pc, exact, rule);
}

/*
 * Makes the rule of code that is about to enter another function, if reading
 * ahead has seen a sign of that. Without the stack, that is too weak to trust.
 */
bool dwu_stub_rule(const struct dwu_code_reader *r, struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = r->paths.abi;

	if (abi->link != DWU_NO_REG || r->paths.jump_sp < 0)
		return false;
	*rule = (struct dwu_code_rule){
		.cfa_reg = abi->sp,
		.cfa_offset = r->paths.jump_sp + abi->word_size,
		.ra = -1,
		.method = DWU_BY_GUESSED_RETURN,
	};
	return true;
}

/*
 * Goes on with the search for the prologue of the return address @pc, from
 * @r->searched, where an earlier one ran out of budget.
 */
bool dwu_read_further(struct dwu_code_reader *r, unsigned long pc, int budget,
		      struct dwu_code_rule *rule)
{
	start(&r->paths, budget);
	r->paths.witness = pc;
	r->paths.in_function = true;
	return dwu_read_prologue(&r->paths, pc, false, &r->searched, rule);
}

/* As dwu_read_rule(), where the function is thought to begin at @entry. */
bool dwu_read_rule_from(struct dwu_code_reader *r, unsigned long entry,
			unsigned long pc, int budget,
			struct dwu_code_rule *rule)
{
	start(&r->paths, budget);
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
	if (ra & (abi->insn_align - 1))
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
