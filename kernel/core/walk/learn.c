// SPDX-License-Identifier: GPL-2.0
#include "core/walk/learn.h"

#include "core/walk/apply.h"
#include "core/walk/methods.h"
#include "core/walk/reading.h"
#include "core/walk/regs.h"
#include "core/walk/scan.h"
#include "core/walk/store.h"

/* How far straight code is followed for the extent of one rule. */
#define MAX_HURRIED_EXTENT 48
#define MAX_EXTENT (64 << 10)
#define MAX_EXTENT_BEHIND (4 << 10)

/* A function with a frame record adds 1 to its code's score. One without undoes all. */
#define FP_SCORE_TRUSTED 3
#define FP_SCORE_LIMIT 16
#define MAX_STUB_FRAME 16
#define FP_SCORE_BORROWS (-128) /* see %DWU_BY_BORROWED_FRAME */

/* The walk's frame is a signal trampoline. The registers go to @w->spare. */
static bool read_signal_frame(struct dwu_walk *w, struct dwu_frame *caller)
{
	const struct dwu_signal_frame *layout = w->abi->signal;
	unsigned long addr = w->at.sp + layout->offset;
	struct dwu_regs *regs = w->spare;

	*caller = (struct dwu_frame){ .exact = true, .source = DWU_FROM_CODE };
	regs->known = 0;
	for (unsigned int i = 0; i < layout->count; i++, addr += sizeof(long)) {
		unsigned int column = layout->order[i];
		bool is_pc = column == DWU_SIGNAL_PC;

		if (!dwu_read_word(w, addr,
				   is_pc ? &caller->pc : &regs->r[column]))
			return false;
		regs->known |= BIT_ULL(column);
	}
	caller->sp = regs->r[w->abi->sp];
	caller->fp = regs->r[w->abi->fp];
	if (!w->at.sp_is_bound)
		return true;
	/* Where SP can be vague, the kernel also makes a record to confirm it. */
	return dwu_read_word(w, w->at.fp + w->abi->record, &addr) &&
	       addr == caller->fp;
}

static bool has_record(const struct dwu_walk *w,
		       const struct dwu_code_rule *rule,
		       const struct dwu_frame *caller)
{
	return rule->fp && rule->ra == rule->fp + 1 &&
	       (rule->cfa_reg == w->abi->fp ?
			rule->cfa_offset + rule->fp * (long)sizeof(long) ==
				w->abi->record :
			caller->sp + rule->fp * sizeof(long) ==
				w->at.fp + w->abi->record);
}

/*
 * @caller's PC follows no call. A runtime may have put it there: in a frame record,
 * where the kernel's own walker would take it too, or at the base of a stack.
 */
static bool may_be_planted(struct dwu_walk *w, const struct dwu_code_rule *rule,
			   struct dwu_frame *caller)
{
	const struct dwu_rule *found = w->ops->find(w, caller).rule;

	if (!found ||
	    (rule->method != DWU_BY_RETURN && rule->method != DWU_BY_PROLOGUE &&
	     rule->method != DWU_BY_FRAME_POINTER))
		return false;
	return has_record(w, rule, caller) ||
	       (found->kind >= DWU_RULE_NO_CFI &&
		rule->method == DWU_BY_RETURN && dwu_is_stack_base(w, caller));
}

static enum dwu_outcome try_rule(struct dwu_walk *w,
				 const struct dwu_code_rule *rule,
				 bool with_regs, struct dwu_frame *caller)
{
	struct dwu_frame frame = w->at;
	long word = sizeof(long);

	if (rule->flags & DWU_CODE_OUTERMOST)
		return DWU_NO_CALLER;
	/* A frame record restores no other register, so there is none to track. */
	with_regs = !dwu_is_record_rule(rule) &&
		    (with_regs || dwu_code_needs_regs(w->abi, rule) ||
		     frame.sp_is_bound ||
		     rule->flags & (DWU_CODE_SP_BOUND | DWU_CODE_BUILDS_FRAME));
	if (with_regs)
		dwu_catch_up(w);
	else
		w->spare->known = 0;

	if (rule->flags & DWU_CODE_SIGRETURN)
		return read_signal_frame(w, caller) &&
				       dwu_is_on_stack(w, caller) ?
			       DWU_CALLER_WITH_REGS :
			       DWU_CALLER_UNKNOWN;
	if ((frame.sp_is_bound &&
	     !dwu_recover_sp(w, &frame, rule->cfa_reg, rule->cfa_offset,
			     rule->ra * word, rule->fp * word)) ||
	    dwu_apply_code_rule(w, &frame, rule, caller, with_regs) ||
	    !dwu_is_on_stack(w, caller) ||
	    !(dwu_can_return_to(w, caller) || may_be_planted(w, rule, caller)))
		return DWU_CALLER_UNKNOWN;

	if (with_regs || caller->sp <= w->at.sp || caller->sp_is_bound ||
	    w->at.sp_is_bound)
		return DWU_CALLER_WITH_REGS;
	return DWU_CALLER_BRIEFLY;
}

/* Returns false unless @code is a rule that dwu_follow() can apply. */
static bool make_plain(const struct dwu_abi *abi,
		       const struct dwu_code_rule *code, bool guarded,
		       struct dwu_rule *rule)
{
	int ra = code->ra * abi->word_size, fp = code->fp * abi->word_size;
	bool from_fp = code->cfa_reg == abi->fp;

	*rule = (struct dwu_rule){
		.cfa_offset = code->cfa_offset,
		.ra_offset = ra,
		.fp_offset = fp | DWU_NOT_DWARF | from_fp * DWU_FROM_FP |
			     guarded * DWU_GUARDED,
	};
	if (code->flags &&
	    !(code->flags == DWU_CODE_SP_SAVED && guarded && fp &&
	      code->slot < 0 && code->slot == (s8)code->slot))
		return false;
	return code->cfa_offset == (u16)code->cfa_offset && ra < 0 &&
	       ra == (s16)ra && fp == (s16)fp &&
	       (from_fp || (code->cfa_reg == abi->sp &&
			    code->cfa_offset + min(ra, fp) >= 0));
}

/* Whatever replaces code that keeps frame pointers will have a frame record too. */
static bool needs_guard(struct dwu_walk *w, struct dwu_code_key key,
			const struct dwu_code_rule *rule)
{
	return !key.in_file &&
	       (w->at.exact || rule->flags || rule->cfa_reg != w->abi->fp ||
		READ_ONCE(*dwu_fp_score(w, key)) < FP_SCORE_TRUSTED);
}

/* Hands the current frame's rule to this CPU's hot loop, if that can follow it. */
static void cache_rule(struct dwu_walk *w, struct dwu_code_key key,
		       const struct dwu_stored_rule *stored)
{
	struct dwu_cached_rule *cached = w->rule;
	u64 cache_key = cached->key;
	struct dwu_rule rule;

	if (!w->may_fill || cached == &w->uncached)
		return;
	if (stored->rule.flags & DWU_CODE_OUTERMOST && key.in_file)
		rule = dwu_rule_outermost;
	else if (!make_plain(w->abi, &stored->rule,
			     needs_guard(w, key, &stored->rule), &rule))
		return;

	/* A walk that interrupts this one must not see half of it. */
	cached->key = 0;
	barrier();
	dwu_cached_set(cached, &rule);
	*dwu_cache_guard(w->cache, cached) = (struct dwu_guard){
		.hash = stored->hash ^ (u32)cache_key,
		.sp_insn = stored->sp_insn,
		.start = stored->first - key.value % DWU_STORE_BLOCK,
		.sp_slot = stored->rule.flags ? stored->rule.slot : 0,
	};
	barrier();
	cached->key = cache_key;
}

/* Stores a rule, and for an exact PC the range of code in which it holds. */
static bool store_rule(struct dwu_walk *w, struct dwu_code_key key,
		       unsigned long sp_insn, struct dwu_stored_rule *stored)
{
	struct dwu_code_reader *r = w->reader;
	unsigned long first = w->at.pc, last = first;
	int budget = dwu_work_left(w);

	if (w->at.exact && stored->rule.method &&
	    !(stored->rule.flags & (DWU_CODE_OUTERMOST | DWU_CODE_SIGRETURN))) {
		last += w->is_unhurried ? MAX_EXTENT : MAX_HURRIED_EXTENT;
		r->budget = budget;
		last = dwu_rule_extent(r, w->at.pc, last, &stored->rule);
		/* In an unrolled loop, later samples are as likely to be behind this one. */
		if (w->is_learning && last - first > MAX_HURRIED_EXTENT)
			first = dwu_rule_start(r, first, MAX_EXTENT_BEHIND,
					       &stored->rule);
		/* To decode alone takes half as long. */
		w->work += (budget - r->budget) / 2;
	}
	return dwu_store_put(w, key, first, last, sp_insn, stored);
}

/* Notes what a new rule says of the rest of its code. */
static void note_habits(struct dwu_walk *w, s8 *score,
			const struct dwu_code_rule *rule, bool has_record)
{
	s8 old = READ_ONCE(*score);

	if (rule->method == DWU_BY_BORROWED_FRAME)
		WRITE_ONCE(*score, FP_SCORE_BORROWS);
	else if (old == FP_SCORE_BORROWS)
		WRITE_ONCE(*score, has_record ? 0 : old);
	else if (has_record)
		WRITE_ONCE(*score, min(old + 1, FP_SCORE_LIMIT));
	/* A leaf needs no frame, and nor does a runtime's stub that only calls. */
	else if (!w->at.exact &&
		 (rule->fp || rule->cfa_offset > MAX_STUB_FRAME))
		WRITE_ONCE(*score, max(old - FP_SCORE_LIMIT, -FP_SCORE_LIMIT));
}

/* A rule from FP holds for longer, and whatever the callee has done to SP. */
static void base_on_fp(const struct dwu_abi *abi, struct dwu_code_rule *rule)
{
	if (rule->cfa_reg != abi->sp || rule->flags)
		return;
	rule->cfa_reg = abi->fp;
	rule->cfa_offset = abi->record - rule->fp * abi->word_size;
}

/*
 * @rule was read, but has not led to a caller. It is still worth reading again after
 * the child's side of clone(), or a moment when a garbage collector moved the stack.
 */
static bool may_fit_another_stack(const struct dwu_walk *w,
				  const struct dwu_code_rule *rule,
				  bool has_other_way)
{
	if (rule->method == DWU_BY_RETURN && w->at.exact)
		return true;
	return !has_other_way && (rule->method == DWU_BY_RETURN ||
				  rule->flags & DWU_CODE_CFA_SAVED);
}

/*
 * Tries each method in turn. @is_stored says that @stored has what an earlier
 * search found, and is set if this one stores a rule there.
 */
static noinline enum dwu_outcome search(struct dwu_walk *w,
					struct dwu_code_key key, bool has_cfi,
					struct dwu_stored_rule *stored,
					bool *is_stored,
					struct dwu_frame *caller)
{
	struct dwu_code_rule *rule = &stored->rule;
	enum dwu_outcome outcome = DWU_CALLER_UNKNOWN;
	s8 *score = dwu_fp_score(w, key);
	bool had_rule = *is_stored && rule->method;
	bool had_failed = *is_stored && !rule->method;
	bool had_time = w->is_learning &&
			dwu_work_left(w) > DWU_UNHURRIED_WORK / 2;
	s8 habits = has_cfi ? -FP_SCORE_LIMIT : READ_ONCE(*score);
	struct dwu_search s = {
		.fp_score = habits,
		.keeps_fp = habits >= FP_SCORE_TRUSTED,
		.borrows_frames = habits == FP_SCORE_BORROWS,
		.skips_code = had_failed && !rule->flags,
	};

	if (s.skips_code)
		s.next = rule->slot;
	s.generated = key.is_generated || s.keeps_fp;
	while (!outcome && dwu_next_rule(w, &s, rule))
		outcome = try_rule(w, rule,
				   has_cfi || (!s.is_final && !w->nr_frames),
				   caller);
	w->counts->methods[outcome ? rule->method : DWU_BY_NOTHING]++;

	*is_stored = outcome && s.is_final;
	if (*is_stored) {
		if (!(rule->flags &
		      (DWU_CODE_OUTERMOST | DWU_CODE_SIGRETURN))) {
			bool with_record = has_record(w, rule, caller);

			note_habits(w, score, rule, with_record);
			if (with_record)
				base_on_fp(w->abi, rule);
		}
		*is_stored = store_rule(w, key, s.sp_insn, stored);
	} else if (had_failed) {
		return outcome;
	} else if (!had_time && ((!outcome && !had_rule) || s.ran_out ||
				 dwu_work_left(w) <= 0)) {
		w->wants_time = true;
	} else if (!had_rule && !w->reader->text.missed) {
		/* Spare later samples the reading, and the methods that have failed. */
		*rule = (struct dwu_code_rule){
			.slot = outcome && rule->method == DWU_BY_STACK_SWITCH ?
					s.next - 1 :
					0,
			.flags = may_fit_another_stack(w, &s.ahead, outcome),
		};
		store_rule(w, key, w->at.pc, stored);
	}
	return outcome;
}

/**
 * dwu_caller_by_code() - find the caller of the walk's frame without CFI
 * @w: a walk that has a reader
 * @has_cfi: the frame has CFI, but that has led nowhere
 * @caller: the result
 *
 * Return: whether there is a caller, and how much is known of it.
 */
enum dwu_outcome dwu_caller_by_code(struct dwu_walk *w, bool has_cfi,
				    struct dwu_frame *caller)
{
	enum dwu_outcome outcome = DWU_CALLER_UNKNOWN;
	struct dwu_code_key key = w->ops->code_key(w, w->at.pc);
	struct dwu_stored_rule stored;
	bool is_stored = false;

	w->is_unhurried = w->is_learning ||
			  (w->ops->has_time && w->ops->has_time(w));
	w->work += DWU_STEP_WORK;
	if (w->at.is_unbuilt) {
		dwu_leaf_rule(w->abi, 0, &stored.rule);
		return try_rule(w, &stored.rule, true, caller);
	}
	if (!dwu_is_out_of_time(w))
		is_stored = dwu_store_get(w, &w->at, key, &stored);
	/* dwu_catch_up() would repeat the step by the CFI, so track all registers. */
	if (is_stored && stored.rule.method)
		outcome = try_rule(w, &stored.rule, has_cfi, caller);
	if (!outcome)
		outcome = search(w, key, has_cfi, &stored, &is_stored, caller);

	if (is_stored && !has_cfi)
		cache_rule(w, key, &stored);
	else if (outcome == DWU_CALLER_BRIEFLY)
		outcome = DWU_CALLER_WITH_REGS;
	return outcome;
}

/*
 * Holds the CFI of an unhurried walk's first frame against its code. If the CFI is
 * wrong, the code's rule takes its place from the next walk on.
 */
void dwu_check_cfi(struct dwu_walk *w)
{
	struct dwu_stored_rule stored;
	struct dwu_frame caller;

	w->is_unhurried = true;
	if (dwu_read_correction(w, &stored.rule) &&
	    try_rule(w, &stored.rule, false, &caller) &&
	    store_rule(w, w->ops->code_key(w, w->at.pc), w->reader->sp_insn,
		       &stored)) {
		WRITE_ONCE(w->store->has_corrections, true);
		w->counts->methods[DWU_BY_CORRECTION]++;
	}
	/* Another CPU may have made the correction. */
	if (w->may_fill && dwu_is_corrected(w, &w->at))
		w->rule->key = 0;
}
