// SPDX-License-Identifier: GPL-2.0
/* One step of any kind: by CFI, else by the environment or the code. */
#include "core/walk/apply.h"
#include "core/walk/learn.h"
#include "core/walk/regs.h"
#include "core/walk/scan.h"

/* Just below SP lie dead frames, which look all too real. */
#define OTHER_STACK_DISTANCE (16 << 10)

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

static void arrive(struct dwu_walk *w, const struct dwu_frame *caller,
		   struct dwu_cached_rule *cached)
{
	w->at = *caller;
	w->rule = cached;
	dwu_count_frames(w, 1);
}

/*
 * A rule that is based on FP does without SP, which stays vague. If that rule fails,
 * those from the code must not trust SP.
 */
static bool recover_sp(struct dwu_walk *w, struct dwu_frame *frame,
		       unsigned int cfa_reg, long cfa_offset, long ra_offset,
		       long fp_offset)
{
	if (!dwu_recover_sp(w, frame, cfa_reg, cfa_offset, ra_offset,
			    fp_offset))
		return false;
	frame->sp_is_bound = w->reader && cfa_reg == w->abi->fp;
	return true;
}

static bool recover_sp_by_cfi(struct dwu_walk *w, struct dwu_frame *frame)
{
	struct dwu_found found = w->ops->find(w, frame);
	long ra_offset = 0, fp_offset = 0;
	const struct dwu_save *save;

	if (!found.rule || found.rule->kind > DWU_RULE_GENERAL ||
	    found.rule->cfa_is_expr)
		return false;
	dwu_for_each_save(save, found.table, found.rule) {
		if (save->how == DWU_AT_OFFSET && save->column == w->abi->fp)
			fp_offset = save->value;
		if (save->how == DWU_AT_OFFSET && save->column == DWU_COLUMN_RA)
			ra_offset = save->value;
	}
	return recover_sp(w, frame, found.rule->cfa_reg, found.rule->cfa_offset,
			  ra_offset, fp_offset);
}

/* The same, from a rule that the hot loop can follow. */
static bool recover_sp_by_cache(struct dwu_walk *w, struct dwu_frame *frame,
				const struct dwu_cached_rule *rule)
{
	bool from_fp = rule->fp_offset & DWU_FROM_FP;

	if (rule->ra_offset & DWU_REALIGNED ||
	    (rule->fp_offset & DWU_NOT_DWARF && !from_fp))
		return false;
	return recover_sp(w, frame, from_fp ? w->abi->fp : w->abi->sp,
			  rule->cfa_offset, rule->ra_offset, rule->fp_offset);
}

/* Moves to @caller, whose registers are in @w->spare, if it can be real. */
static enum dwu_end move_to(struct dwu_walk *w, struct dwu_frame *caller)
{
	struct dwu_cached_rule *cached;

	if (!makes_progress(w, caller))
		return DWU_END_NO_PROGRESS;
	cached = dwu_resolve(w, caller, w->ops->find);
	/* A signal can interrupt a call through a wild pointer. */
	if (!cached && caller->exact && w->reader &&
	    dwu_undo_wild_call(w, caller, w->spare))
		cached = dwu_resolve(w, caller, w->ops->find);
	if (!cached)
		return DWU_END_BAD_PC;
	/* A plain rule needs a whole frame, and an SP that is known exactly. */
	if (caller->is_unbuilt ||
	    (caller->sp_is_bound && cached->ra_offset != -1 &&
	     !recover_sp_by_cache(w, caller, cached))) {
		cached = &w->uncached;
		dwu_cached_set(cached, &dwu_rule_no_cfi);
	}

	w->nr_switches += caller->sp <= w->at.sp;
	w->stalled = caller->sp == w->at.sp;
	arrive(w, caller, cached);
	swap(w->regs, w->spare);
	dwu_set_anchor(w);
	return DWU_GOING;
}

/* Like a plain step, this leaves the anchor where it is. */
static enum dwu_end move_ahead(struct dwu_walk *w, struct dwu_frame *caller)
{
	struct dwu_cached_rule *cached = dwu_resolve(w, caller, w->ops->find);

	if (!cached)
		return DWU_END_BAD_PC;
	arrive(w, caller, cached);
	return DWU_GOING;
}

static noinline enum dwu_end step_by_cfi(struct dwu_walk *w)
{
	struct dwu_frame frame = w->at, caller;
	struct dwu_found found = w->ops->find(w, &frame);
	enum dwu_end end;

	/* Catching up costs many times more than the steps that it repeats. */
	if (w->nr_frames != w->anchor_nr_frames &&
	    dwu_apply_rule_briefly(w, &frame, found, &caller) &&
	    caller.sp > frame.sp && dwu_is_on_stack(w, &caller))
		return move_ahead(w, &caller);

	dwu_catch_up(w);
	end = dwu_apply_rule(w, &frame, found, &caller);
	if (end)
		return end;
	return dwu_is_on_stack(w, &caller) ? move_to(w, &caller) :
					     DWU_END_BAD_STACK;
}

/*
 * Makes @frame, which is further up the same stack, the walk's first. Of its
 * registers, only PC, SP and FP are then known. Returns false if it cannot be real.
 */
bool dwu_walk_leap(struct dwu_walk *w, struct dwu_frame *frame)
{
	frame->source = DWU_FROM_START;
	w->spare->known = 0;
	if (!dwu_is_on_stack(w, frame) || move_to(w, frame))
		return false;
	w->has_first_regs = true;
	return true;
}

/* Returns DWU_GOING, DWU_END_COMPLETE, or @why, which is what the CFI said. */
static noinline enum dwu_end step_by_code(struct dwu_walk *w, enum dwu_end why)
{
	bool has_cfi = why != DWU_END_NO_CFI && why != DWU_END_NO_TABLE;
	struct dwu_frame caller;

	switch (dwu_caller_by_code(w, has_cfi, &caller)) {
	case DWU_NO_CALLER:
		return DWU_END_COMPLETE;
	case DWU_CALLER_BRIEFLY:
		return move_ahead(w, &caller) ? why : DWU_GOING;
	case DWU_CALLER_WITH_REGS:
		return move_to(w, &caller) ? why : DWU_GOING;
	default:
		return why;
	}
}

/* A failure keeps the reason that the CFI gave, which says more. */
static enum dwu_end step_by_fallback(struct dwu_walk *w, enum dwu_end why)
{
	struct dwu_frame caller = { .source = DWU_FROM_FALLBACK };
	enum dwu_end end;

	if (!w->ops->fallback)
		return why;
	w->spare->known = 0;
	end = w->ops->fallback(w, &caller, w->spare);
	if (end == DWU_END_COMPLETE)
		return end;
	return end || move_to(w, &caller) ? why : DWU_GOING;
}

/* What the table has for the current frame, whatever its code has shown since. */
enum dwu_kind dwu_cfi_kind(struct dwu_walk *w)
{
	enum dwu_kind kind = dwu_cached_kind(w->rule);
	struct dwu_frame frame = w->at;
	const struct dwu_rule *rule;

	if (!w->reader || kind >= DWU_RULE_NO_CFI ||
	    !(w->rule->fp_offset & DWU_NOT_DWARF || kind == DWU_RULE_OUTERMOST))
		return kind;
	rule = w->ops->find(w, &frame).rule;
	return rule ? rule->kind : DWU_RULE_NO_CFI;
}

static bool has_failed(enum dwu_end end)
{
	return end > DWU_END_COMPLETE;
}

/**
 * dwu_walk_step() - move to the caller of the current frame
 * @w: a walk that has begun, and has not ended
 *
 * Return: false if there is none, with the reason in @w->end.
 */
bool dwu_walk_step(struct dwu_walk *w)
{
	enum dwu_kind kind;
	enum dwu_end end;

	if (dwu_cached_kind(w->rule) == DWU_RULE_OUTERMOST) {
		w->end = DWU_END_COMPLETE;
		return false;
	}
	kind = dwu_cfi_kind(w);
	if (kind == DWU_RULE_NO_TABLE)
		end = DWU_END_NO_TABLE;
	else if (kind == DWU_RULE_NO_CFI ||
		 (w->at.sp_is_bound && !recover_sp_by_cfi(w, &w->at)))
		end = DWU_END_NO_CFI;
	else
		end = step_by_cfi(w);

	if (has_failed(end))
		end = w->reader ? step_by_code(w, end) :
				  step_by_fallback(w, end);
	w->end = end;
	return !end;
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
