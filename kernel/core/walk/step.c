// SPDX-License-Identifier: GPL-2.0
/* One step of any kind: by CFI, else by the environment or the code. */
#include "core/code/runtimes.h"
#include "core/walk/apply.h"
#include "core/walk/bare.h"
#include "core/walk/learn.h"

/* Just below SP lie dead frames, which look all too real. */
#define OTHER_STACK_DISTANCE (16 << 10)
/* A frame record this far from SP is no frame's own. */
#define MAX_FRAME_SIZE (1 << 20)

static void set_anchor(struct dwu_walk *w)
{
	w->anchor = w->at;
	w->anchor_nr_frames = w->nr_frames;
}

/* Takes a step again, this time with all the registers. */
static bool repeat_step(struct dwu_walk *w, struct dwu_frame *frame,
			struct dwu_frame *caller)
{
	struct dwu_found found = w->ops->find(w, frame);
	struct dwu_lesson lesson;

	if (!w->reader || !found.rule || found.rule->kind < DWU_RULE_NO_CFI)
		return !dwu_apply_rule(w, frame, found, caller);
	dwu_learn(w, frame, &lesson);
	return lesson.rule.method &&
	       !dwu_apply_code_rule(w, frame, &lesson.rule, caller, true);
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

	while (behind-- && repeat_step(w, &frame, &caller)) {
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

static bool is_on_stack(const struct dwu_walk *w, const struct dwu_frame *frame)
{
	return frame->sp >= w->stack_first &&
	       frame->sp <= w->stack_last + sizeof(long);
}

static void arrive(struct dwu_walk *w, const struct dwu_frame *caller,
		   struct dwu_cached_rule *cached)
{
	w->at = *caller;
	w->rule = cached;
	dwu_count_frames(w, 1);
}

/*
 * A frame record that does not end its frame leaves the caller's SP unknown.
 * But the caller's FP points at its own record, and its rule says how far that
 * is from its SP. Returns whether a rule with these offsets can be applied.
 */
static bool recover_sp(struct dwu_walk *w, struct dwu_frame *frame,
		       unsigned int cfa_reg, long cfa_offset, long ra_offset,
		       long fp_offset)
{
	unsigned long sp = frame->fp + w->abi->record - fp_offset - cfa_offset;

	if (cfa_reg == w->abi->fp)
		return true;
	if (cfa_reg != w->abi->sp || !fp_offset ||
	    ra_offset != fp_offset + sizeof(long) ||
	    sp - frame->sp >= MAX_FRAME_SIZE)
		return false;
	frame->sp = sp;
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
	frame->sp_is_bound = !recover_sp(w, frame, found.rule->cfa_reg,
					 found.rule->cfa_offset, ra_offset,
					 fp_offset);
	return !frame->sp_is_bound;
}

/* The same, from a rule that the hot loop can follow. */
static bool recover_sp_by_cache(struct dwu_walk *w, struct dwu_frame *frame,
				const struct dwu_cached_rule *rule)
{
	bool from_fp = rule->fp_offset & DWU_FROM_FP;

	if (rule->ra_offset & DWU_REALIGNED || rule->fp_offset & DWU_NOT_DWARF)
		return false;
	frame->sp_is_bound =
		!recover_sp(w, frame, from_fp ? w->abi->fp : w->abi->sp,
			    rule->cfa_offset, rule->ra_offset, rule->fp_offset);
	return !frame->sp_is_bound;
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
	    dwu_by_wild_call(w, caller, w->spare))
		cached = dwu_resolve(w, caller, w->ops->find);
	if (!cached)
		return DWU_END_BAD_PC;
	/* The hot loop must not follow a plain rule from an SP that is vague. */
	if (caller->sp_is_bound && cached->ra_offset != -1 &&
	    !recover_sp_by_cache(w, caller, cached)) {
		cached = &w->uncached;
		dwu_cached_set(cached, &dwu_rule_no_cfi);
	}

	w->nr_switches += caller->sp <= w->at.sp;
	w->stalled = caller->sp == w->at.sp;
	arrive(w, caller, cached);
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
	    caller.sp > frame.sp && is_on_stack(w, &caller))
		return move_ahead(w, &caller);

	catch_up(w);
	end = dwu_apply_rule(w, &frame, found, &caller);
	if (end)
		return end;
	return is_on_stack(w, &caller) ? move_to(w, &caller) :
					 DWU_END_BAD_STACK;
}

static bool try_caller(struct dwu_walk *w, struct dwu_frame *caller)
{
	return is_on_stack(w, caller) && !move_to(w, caller);
}

/*
 * Makes @frame, which is further up the same stack, the walk's first. Of its
 * registers, only PC, SP and FP are then known. Returns false if it cannot be real.
 */
bool dwu_walk_leap(struct dwu_walk *w, struct dwu_frame *frame)
{
	frame->source = DWU_FROM_START;
	w->spare->known = 0;
	if (!try_caller(w, frame))
		return false;
	w->has_first_regs = true;
	return true;
}

/* catch_up() repeats only a frame's first choice of rule, so a @second is final. */
static bool step_by_lesson(struct dwu_walk *w, const struct dwu_lesson *lesson,
			   bool second)
{
	const struct dwu_code_rule *rule = &lesson->rule;
	bool with_regs = second || dwu_code_needs_regs(w->abi, rule);
	struct dwu_frame frame = w->at, caller;
	long word = sizeof(long);

	if (with_regs)
		catch_up(w);
	if (frame.sp_is_bound &&
	    !recover_sp(w, &frame, rule->cfa_reg, rule->cfa_offset,
			rule->ra * word, rule->fp * word))
		return false;
	if (dwu_apply_code_rule(w, &frame, rule, &caller, with_regs) ||
	    !is_on_stack(w, &caller) ||
	    (rule->method == DWU_BY_RECORD &&
	     caller.sp - frame.sp >= MAX_FRAME_SIZE))
		return false;
	if (!dwu_check_caller(w, &caller)) {
		if (!dwu_is_preemption(w->abi, dwu_fresh_text(w),
				       frame.pc + lesson->witness))
			return false;
		caller.exact = true;
	}

	if (with_regs || caller.exact || caller.sp <= frame.sp ||
	    caller.sp_is_bound || w->at.sp_is_bound) {
		if (!with_regs)
			w->spare->known = 0;
		return !move_to(w, &caller);
	}
	dwu_cache_lesson(w, lesson);
	return !move_ahead(w, &caller);
}

/* Returns DWU_GOING, DWU_END_COMPLETE, or @why, which is what the CFI said. */
static noinline enum dwu_end step_by_code(struct dwu_walk *w, enum dwu_end why)
{
	bool has_cfi = why != DWU_END_NO_CFI && why != DWU_END_NO_TABLE;
	struct dwu_lesson lesson;
	struct dwu_frame caller;

	dwu_learn(w, &w->at, &lesson);
	if (lesson.rule.method && step_by_lesson(w, &lesson, has_cfi))
		return DWU_GOING;
	/* A callee that pops its arguments can leave SP other than was read. */
	if (lesson.rule.flags & DWU_CODE_USES_FP) {
		dwu_record_rule(w->abi, &lesson.rule);
		return step_by_lesson(w, &lesson, true) ? DWU_GOING : why;
	}
	if (lesson.rule.flags & DWU_CODE_OUTERMOST)
		return DWU_END_COMPLETE;
	if (lesson.rule.flags & DWU_CODE_SIGRETURN)
		return dwu_by_signal_frame(w, &caller) &&
				       try_caller(w, &caller) ?
			       DWU_GOING :
			       why;
	/* A new thread has its parent's FP, which would mislead a search. */
	if (dwu_is_constant(w, w->at.pc) &&
	    dwu_is_after_clone(w->abi, dwu_fresh_text(w), w->at.pc))
		return DWU_END_COMPLETE;
	return why;
}

/* The last resort, and the dearest. */
static noinline bool step_by_search(struct dwu_walk *w)
{
	struct dwu_text *text = &w->reader->paths.text;
	struct dwu_frame caller = w->at;

	text->size = 0;
	if (caller.exact && !dwu_text_at(text, caller.pc, 1)) {
		catch_up(w);
		*w->spare = *w->regs;
		if (dwu_by_wild_call(w, &caller, w->regs))
			return try_caller(w, &caller);
	}
	w->spare->known = 0;
	return dwu_by_search(w, &caller) && try_caller(w, &caller);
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
	enum dwu_kind kind = dwu_cfi_kind(w);
	bool exact = w->at.exact;
	enum dwu_end end;

	if (kind == DWU_RULE_OUTERMOST) {
		w->end = DWU_END_COMPLETE;
		return false;
	}
	if (kind == DWU_RULE_NO_TABLE)
		end = DWU_END_NO_TABLE;
	else if (kind == DWU_RULE_NO_CFI ||
		 (w->at.sp_is_bound && !recover_sp_by_cfi(w, &w->at)))
		end = DWU_END_NO_CFI;
	else
		end = step_by_cfi(w);

	/*
	 * To read the outermost frame is to search in vain, so ask first. But
	 * an interrupted frame's return address may be in no word of the stack.
	 */
	if (has_failed(end) && !exact)
		end = step_by_fallback(w, end);
	if (has_failed(end) && w->reader)
		end = step_by_code(w, end);
	if (has_failed(end) && exact)
		end = step_by_fallback(w, end);
	if (has_failed(end) && w->reader && kind >= DWU_RULE_NO_CFI &&
	    step_by_search(w))
		end = DWU_GOING;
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
