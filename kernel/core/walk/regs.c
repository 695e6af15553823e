// SPDX-License-Identifier: GPL-2.0
#include "core/walk/regs.h"

#include "core/walk/apply.h"
#include "core/walk/store.h"

/* Takes a step again, this time with all the registers. */
static bool repeat_step(struct dwu_walk *w, struct dwu_frame *frame,
			struct dwu_frame *caller)
{
	struct dwu_found found = w->ops->find(w, frame);
	struct dwu_stored_rule stored;

	w->work += DWU_STEP_WORK;
	if (!w->reader || !found.rule || found.rule->kind < DWU_RULE_NO_CFI)
		return !dwu_apply_rule(w, frame, found, caller);
	return !dwu_is_out_of_time(w) &&
	       dwu_store_get(w, frame, w->ops->code_key(w, frame->pc),
			     &stored) &&
	       stored.rule.method &&
	       !dwu_apply_code_rule(w, frame, &stored.rule, caller, true);
}

/* Brings @w->regs from the anchor up to the current frame. */
void dwu_catch_up(struct dwu_walk *w)
{
	u32 behind = w->nr_frames - w->anchor_nr_frames;
	struct dwu_frame frame = w->anchor, caller;

	if (frame.source == DWU_FROM_START && !w->has_first_regs)
		w->ops->first_regs(w, w->regs);
	w->has_first_regs = true;
	if (!behind)
		return;

	while (behind-- && repeat_step(w, &frame, &caller)) {
		frame = caller;
		swap(w->regs, w->spare);
	}
	/* Another thread can have written to the stack. */
	if (frame.sp != w->at.sp)
		w->regs->known = 0;
	w->stalled = false;
	dwu_set_anchor(w);
}

/* Gets a register of the current frame, by its DWARF number. */
bool dwu_walk_reg(struct dwu_walk *w, unsigned int reg, unsigned long *value)
{
	dwu_catch_up(w);
	return dwu_frame_reg(w, &w->at, reg, value);
}
