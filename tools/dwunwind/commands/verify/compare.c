// SPDX-License-Identifier: GPL-2.0
/*
 * Each stack is walked twice. Single steps, with every register, show whose
 * CFI is wrong. The module's fast walk must then find the same frames.
 */
#include "compare.h"

#include "core/walk/apply.h"

#define MAX_DEPTH 127

/*
 * Takes one step, which should lead to @call. Returns whether it did, and says
 * in @m what there is to say, if anything.
 */
static bool step(struct dwu_walk *w, const struct call *call,
		 struct mismatch *m)
{
	enum dwu_kind kind = dwu_cfi_kind(w);
	struct dwu_frame frame = w->at, caller = {};
	unsigned long unused;
	bool right;

	/* What the rule says is wanted even if the walk then refuses it. */
	dwu_walk_reg(w, machine_abi->sp, &unused);
	if (kind > DWU_RULE_GENERAL ||
	    dwu_apply_rule(w, &frame, w->ops->find(w, &frame), &caller))
		caller.pc = 0;
	if (!dwu_walk_step(w))
		m->end = w->end;
	else if (kind > DWU_RULE_GENERAL || w->at.source == DWU_FROM_DWARF)
		caller = w->at;
	else
		m->end = DWU_END_BAD_RULE;

	m->found = caller.pc;
	m->wanted = call->back.pc;
	m->sp_error = caller.sp ? caller.sp - call->back.sp : 0;
	right = !m->end && m->found == m->wanted && !m->sp_error;

	if (kind <= DWU_RULE_GENERAL)
		m->kind = right ? NR_MISMATCH_KINDS : MISMATCH_CALLER;
	else if (kind == DWU_RULE_OUTERMOST)
		m->kind = MISMATCH_OUTERMOST;
	else if (m->end)
		m->kind = MISMATCH_NO_GUESS;
	else
		m->kind =
			right || (w->at.sp_is_bound && m->found == m->wanted) ?
				MISMATCH_NO_CFI :
				MISMATCH_GUESS;
	return right;
}

/* Returns whether the walk has all that the callee had to preserve. */
static bool compare_regs(struct dwu_walk *w, const struct call *call,
			 struct mismatch *m)
{
	bool all_known = true;

	for (unsigned int reg = 0; reg < machine_abi->nr_regs; reg++) {
		if (!(machine_abi->callee_saved & BIT_ULL(reg)) ||
		    reg == machine_abi->sp)
			continue;
		if (!dwu_walk_reg(w, reg, &m->found)) {
			all_known = false;
		} else if (m->found != call->back.regs.r[reg]) {
			m->kind = MISMATCH_REGISTER;
			m->reg = reg;
			m->wanted = call->back.regs.r[reg];
			return false;
		}
	}
	return all_known;
}

/* Returns the number of frames that were right, with their PCs in @pcs. */
static unsigned int walk_by_steps(struct shadow *shadow, struct space *space,
				  const struct state *state, unsigned long *pcs,
				  enum outcome *outcome)
{
	struct call *call = shadow->top, *spoiler = NULL;
	struct mismatch spoilt = {};
	unsigned long site = state->pc;
	struct live_walk t;
	unsigned int depth;
	bool sound = true;

	live_walk_begin(&t, space, state);
	for (depth = 0; call && depth < MAX_DEPTH; depth++) {
		struct mismatch m = {};
		bool right;

		if (!space_site(space, site, &m.site))
			break;
		right = step(&t.w, call, &m);
		space_site(space, call->back.pc, &m.caller);

		/* Above a guess or a wrong register, no rule can be blamed. */
		if (!right && spoiler && m.kind == MISMATCH_CALLER) {
			spoilt.kind = MISMATCH_NEEDED_REGISTER;
			shadow_doubt(spoiler, &spoilt);
		}
		if (sound && m.kind == NR_MISMATCH_KINDS) {
			sound = compare_regs(&t.w, call, &m);
			if (m.kind == MISMATCH_REGISTER) {
				spoiler = call;
				spoilt = m;
				shadow_doubt(call, &m);
			}
		} else if (sound || m.kind == MISMATCH_GUESS ||
			   m.kind == MISMATCH_NO_GUESS) {
			shadow_doubt(call, &m);
			sound = false;
		}
		if (!right) {
			*outcome = m.end ? OUTCOME_CUT : OUTCOME_WRONG;
			break;
		}
		pcs[depth] = call->back.pc;
		site = call->site;
		call = shadow_parent(shadow, call);
	}
	return depth;
}

enum outcome compare_stacks(struct shadow *shadow, struct space *space,
			    const struct state *state)
{
	unsigned long wanted[MAX_DEPTH], found[MAX_DEPTH];
	enum outcome outcome = OUTCOME_RIGHT;
	unsigned int depth =
		walk_by_steps(shadow, space, state, wanted, &outcome);
	struct mismatch m = { MISMATCH_WALK };
	struct live_walk t;
	unsigned int count;

	live_walk_begin(&t, space, state);
	count = live_walk_run(&t, found, depth);
	for (unsigned int i = 0; i < depth; i++) {
		if (i < count && found[i] == wanted[i])
			continue;
		m.found = i < count ? found[i] : 0;
		m.wanted = wanted[i];
		m.end = i < count ? DWU_GOING : t.w.end;
		space_site(space, state->pc, &m.site);
		mismatch_add(&m);
		break;
	}
	return outcome;
}
