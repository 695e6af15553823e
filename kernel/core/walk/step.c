// SPDX-License-Identifier: GPL-2.0
/* One step of any kind: by a rule if that works, else by the fallback. */
#include "core/walk/apply.h"

/* Just below SP lie dead frames, which look all too real. */
#define OTHER_STACK_DISTANCE (16 << 10)

static void set_anchor(struct dwu_walk *w)
{
	w->anchor = w->at;
	w->anchor_nr_frames = w->nr_frames;
}

/* Brings @w->regs from the anchor up to the current frame. */
static void catch_up(struct dwu_walk *w)
{
	u32 behind = w->nr_frames - w->anchor_nr_frames;
	struct dwu_frame frame = w->anchor, caller;

	if (frame.source == DWU_FROM_START && !w->has_first_regs)
		w->ops->first_regs(w, w->regs);
	w->has_first_regs = true;
	if (!behind)
		return;

	while (behind-- && !dwu_apply_rule(w, &frame, &caller)) {
		frame = caller;
		swap(w->regs, w->spare);
	}
	/* Another thread can have written to the stack. */
	if (frame.sp != w->at.sp)
		w->regs->known = 0;
	w->stalled = false;
	set_anchor(w);
}

/* Gets a register of the current frame, by its DWARF number. */
bool dwu_walk_reg(struct dwu_walk *w, unsigned int reg, unsigned long *value)
{
	catch_up(w);
	return dwu_frame_reg(w, &w->at, reg, value);
}

/*
 * SP may stay put once, as in a leaf or vfork(), and may move to another stack
 * a few times. All other steps raise it, so every walk ends.
 */
static bool makes_progress(struct dwu_walk *w, const struct dwu_frame *caller)
{
	const struct dwu_frame *at = &w->at;

	if (caller->sp > at->sp)
		return true;
	if (w->nr_switches == DWU_MAX_STACK_SWITCHES)
		return false;
	if (caller->sp == at->sp)
		return caller->pc != at->pc &&
		       !(w->stalled && w->nr_frames == w->anchor_nr_frames);
	return caller->exact || caller->source == DWU_FROM_FALLBACK ||
	       at->sp - caller->sp > OTHER_STACK_DISTANCE;
}

/* Moves to @caller, whose registers are in @w->spare, if it can be real. */
static enum dwu_end move_to(struct dwu_walk *w, struct dwu_frame *caller)
{
	struct dwu_cached_rule *cached;

	if (!makes_progress(w, caller))
		return DWU_END_NO_PROGRESS;
	cached = dwu_resolve(w, caller, w->ops->find);
	if (!cached)
		return DWU_END_BAD_PC;
	if (caller->sp_is_bound &&
	    dwu_cached_kind(cached) < DWU_RULE_OUTERMOST) {
		cached = &w->uncached;
		dwu_cached_set(cached, &dwu_rule_no_cfi);
	}

	w->nr_switches += caller->sp <= w->at.sp;
	w->stalled = caller->sp == w->at.sp;
	w->at = *caller;
	w->rule = cached;
	dwu_count_frames(w, 1);
	swap(w->regs, w->spare);
	set_anchor(w);
	return DWU_GOING;
}

/* Like a plain step, this leaves the anchor where it is. */
static enum dwu_end move_ahead(struct dwu_walk *w, struct dwu_frame *caller)
{
	struct dwu_cached_rule *cached = dwu_resolve(w, caller, w->ops->find);

	if (!cached)
		return DWU_END_BAD_PC;
	w->at = *caller;
	dwu_count_frames(w, 1);
	w->rule = cached;
	return DWU_GOING;
}

static noinline enum dwu_end step_by_rule(struct dwu_walk *w)
{
	struct dwu_frame frame = w->at, caller;
	enum dwu_end end;

	/* Catching up costs many times more than the steps that it repeats. */
	if (w->nr_frames != w->anchor_nr_frames &&
	    dwu_apply_rule_briefly(w, &caller) && caller.sp > frame.sp &&
	    caller.sp <= w->stack_last + sizeof(long))
		return move_ahead(w, &caller);

	catch_up(w);
	end = dwu_apply_rule(w, &frame, &caller);
	if (end)
		return end;
	if (caller.sp < w->stack_first ||
	    caller.sp > w->stack_last + sizeof(long))
		return DWU_END_BAD_STACK;
	return move_to(w, &caller);
}

/* A failure keeps the reason that the CFI gave, which says more. */
static enum dwu_end step_by_fallback(struct dwu_walk *w, enum dwu_end why)
{
	struct dwu_frame caller = { .source = DWU_FROM_FALLBACK };
	enum dwu_end end;

	w->spare->known = 0;
	end = w->ops->fallback(w, &caller, w->spare);
	if (end == DWU_END_COMPLETE)
		return end;
	return end || move_to(w, &caller) ? why : DWU_GOING;
}

/**
 * dwu_walk_step() - move to the caller of the current frame
 * @w: a walk that has begun, and has not ended
 *
 * Return: false if there is none, with the reason in @w->end.
 */
bool dwu_walk_step(struct dwu_walk *w)
{
	enum dwu_end end;

	switch (dwu_cached_kind(w->rule)) {
	case DWU_RULE_OUTERMOST:
		w->end = DWU_END_COMPLETE;
		return false;
	case DWU_RULE_NO_CFI:
		end = DWU_END_NO_CFI;
		break;
	case DWU_RULE_NO_TABLE:
		end = DWU_END_NO_TABLE;
		break;
	default:
		end = step_by_rule(w);
	}
	if (end)
		w->end = step_by_fallback(w, end);
	return !w->end;
}

/* These are keys in the tool's JSON. */
const char *dwu_end_name(enum dwu_end end)
{
	static const char *const names[DWU_NR_ENDS] = {
		[DWU_GOING] = "going",
		[DWU_END_COMPLETE] = "complete",
		[DWU_END_DEPTH_LIMIT] = "depth_limit",
		[DWU_END_NO_TABLE] = "no_table",
		[DWU_END_NO_CFI] = "no_cfi",
		[DWU_END_BAD_STACK] = "bad_stack",
		[DWU_END_BAD_RULE] = "bad_rule",
		[DWU_END_BAD_PC] = "bad_pc",
		[DWU_END_NO_PROGRESS] = "no_progress",
	};

	return names[end];
}
