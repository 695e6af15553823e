// SPDX-License-Identifier: GPL-2.0
#include "core/walk/reading.h"

#include "core/walk/scan.h"
#include "core/walk/store.h"

/* What it costs to start reading, in the units of &dwu_walk.work. */
#define START_WORK 3
#define MAX_EXIT_INSNS 32
/* CFI is not looked for so close to a frame that has none. */
#define NEARBY (32UL << 10)
/* A compiler lowers SP by more than this in a loop, which the reader cannot count. */
#define PROBE_INTERVAL 4096

/* For &dwu_read_options.known_rule. */
bool dwu_rule_from_cfi(void *walk, unsigned long pc, bool exact,
		       struct dwu_code_rule *rule, unsigned long *sp_insn)
{
	/* An exact PC that is not in code would have the mappings rescanned. */
	struct dwu_frame frame = { .pc = pc + exact };
	struct dwu_walk *w = walk;
	struct dwu_found found = w->ops->find(w, &frame);

	return dwu_code_rule_from_cfi(found.table, found.rule, rule);
}

/* The CFI of a call is right even if inline assembly has moved SP in between. */
static bool rule_of_call(void *walk, unsigned long pc, bool exact,
			 struct dwu_code_rule *rule, unsigned long *sp_insn)
{
	return !exact && dwu_rule_from_cfi(walk, pc, exact, rule, sp_insn);
}

static bool any_known_rule(void *walk, unsigned long pc, bool exact,
			   struct dwu_code_rule *rule, unsigned long *sp_insn)
{
	struct dwu_frame frame = { .pc = pc, .exact = exact };
	struct dwu_walk *w = walk;
	struct dwu_code_key key = w->ops->code_key(w, pc);
	struct dwu_stored_rule stored;

	if (!dwu_store_get(w, &frame, key, &stored))
		return key.in_file && pc - w->at.pc + NEARBY > 2 * NEARBY &&
		       dwu_rule_from_cfi(w, pc, exact, rule, sp_insn);
	*rule = stored.rule;
	*sp_insn = pc - key.value % DWU_STORE_BLOCK + stored.first +
		   stored.sp_insn;
	return rule->method;
}

/* Lends the reader all the work that is left. Returns NULL if that is too little. */
struct dwu_code_reader *dwu_start_reading(struct dwu_walk *w, bool generated)
{
	struct dwu_code_reader *r = w->reader;

	w->work += START_WORK;
	r->options = (struct dwu_read_options){ generated,
						.known_rule = any_known_rule };
	r->budget = dwu_work_left(w);
	/* Only a walk that is learning may spend all its time on one frame. */
	if (!w->is_learning)
		r->budget = min(r->budget, DWU_MAX_FRAME_INSNS / 2);
	if (r->budget <= 0)
		return NULL;
	w->work += r->budget;
	return r;
}

void dwu_stop_reading(struct dwu_walk *w)
{
	w->work -= w->reader->budget;
}

/*
 * Whoever makes a stack for a coroutine plants an address at its base, of code that
 * ends the coroutine. That code never returns, or has nowhere to return to.
 */
bool dwu_is_stack_base(struct dwu_walk *w, const struct dwu_frame *frame)
{
	struct dwu_code_reader *r = dwu_start_reading(w, false);
	struct dwu_code_rule unused;

	if (!r)
		return false;
	r->options.known_rule = NULL;
	dwu_read_ahead(r, frame->pc, true, min(r->budget, MAX_EXIT_INSNS),
		       &unused);
	dwu_stop_reading(w);
	return (r->traps && !r->may_return && !r->ran_out) ||
	       dwu_no_frame_above(w, frame->sp);
}

/*
 * Compilers do not see inline assembly move SP, and their CFI then leads to dead
 * frames. The assembly has ended by the next call or return. Returns true, with
 * the right rule, if the code up to there contradicts the walk's exact frame.
 */
bool dwu_read_correction(struct dwu_walk *w, struct dwu_code_rule *rule)
{
	struct dwu_frame frame = w->at;
	const struct dwu_rule *cfi = w->ops->find(w, &frame).rule;
	struct dwu_code_reader *r;

	if (!cfi || cfi->kind != DWU_RULE_PLAIN || cfi->cfa_reg != w->abi->sp)
		return false;
	r = dwu_start_reading(w, false);
	if (!r)
		return false;
	dwu_fresh_text(w);
	r->options.known_rule = rule_of_call;
	dwu_read_ahead(r, frame.pc, true, min(r->budget, DWU_MAX_FRAME_INSNS),
		       rule);
	dwu_stop_reading(w);
	if (rule->method != DWU_BY_RETURN || rule->flags ||
	    rule->cfa_reg != cfi->cfa_reg ||
	    rule->ra * sizeof(long) != cfi->ra_offset || r->now.has_called ||
	    r->now.sp_insn_size >= PROBE_INTERVAL)
		return false;
	rule->method = DWU_BY_CORRECTION;
	return rule->cfa_offset != cfi->cfa_offset;
}
