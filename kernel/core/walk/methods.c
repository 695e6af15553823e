// SPDX-License-Identifier: GPL-2.0
/*
 * Any word on a stack may be a stale return address, and FP may be an ancestor's.
 * So each method needs evidence: from the code, from the stack, or from both.
 * A method only proposes a rule. If that leads to no caller, the next is tried.
 */
#include "core/walk/methods.h"

#include "core/code/runtimes.h"
#include "core/walk/callers.h"
#include "core/walk/reading.h"
#include "core/walk/regs.h"
#include "core/walk/scan.h"

#define WORD sizeof(long)

/* How far into a function a register can still be taken to point at its start. */
#define MAX_ENTRY_SIZE 32
/* The most registers that a function saves right below its record. */
#define MAX_SAVED_WORDS 6
/* What a search costs besides its methods, in the units of &dwu_walk.work. */
#define SEARCH_WORK 8
#define PATTERNS_WORK 4

/* Kinds of frame */
#define STOPPED 1 /* by an interrupt, so its PC is exact */
#define CALLING 2 /* its PC follows a call */
#define PLANTED 4 /* its PC follows no call, but was put in a return slot */
#define ORDINARY (STOPPED | CALLING)
/* A method's other conditions */
#define GENERATED 8 /* only for &dwu_search.generated */
#define X86 0x10 /* only where a call pushes its return address */
#define READS 0x20 /* not for &dwu_search.skips_code */
/* Whether its rule is final */
#define WEAK 0x40 /* not if reading ahead has run out of time */
#define ONCE 0x80 /* never */

/*
 * Does @rule lead to the nearest return address on the stack? Then it skips no
 * frame, and a weak sign in the code is enough to trust it.
 */
static bool is_nearest(struct dwu_walk *w, const struct dwu_code_rule *rule)
{
	unsigned long slot = rule->cfa_reg == w->abi->fp ? w->at.fp : w->at.sp;
	struct dwu_frame caller;
	unsigned long target;

	slot += rule->cfa_offset + rule->ra * WORD;
	return !dwu_code_needs_regs(w->abi, rule) && !(slot % WORD) &&
	       dwu_no_frame_between(w, w->at.sp, slot) &&
	       dwu_holds_return_address(w, slot, &caller, &target);
}

/* Might an interrupted frame have popped its return address into a register? */
static bool may_return_by_register(struct dwu_walk *w)
{
	struct dwu_frame caller = { .source = DWU_FROM_CODE };
	unsigned long target;

	w->work += w->abi->nr_regs / 2;
	for (unsigned int reg = 0; reg < w->abi->nr_regs; reg++)
		if (dwu_walk_reg(w, reg, &caller.pc) &&
		    w->ops->find(w, &caller).rule &&
		    dwu_is_return_address(w, &caller, &target))
			return true;
	return false;
}

static bool record_is_nearest(struct dwu_walk *w, struct dwu_search *s,
			      struct dwu_code_rule *rule)
{
	dwu_record_rule(w->abi, rule);
	/* The return address of a leaf may be in no word of the stack. */
	if (!s->has_scanned && !(w->at.exact && w->abi->link != DWU_NO_REG))
		s->record_is_nearest = is_nearest(w, rule);
	s->has_scanned = true;
	return s->record_is_nearest;
}

/* Reads ahead, once for all the methods that need it. */
static void read_ahead(struct dwu_walk *w, struct dwu_search *s)
{
	struct dwu_code_reader *r;

	if (s->has_read)
		return;
	s->has_read = true;
	r = dwu_start_reading(w, s->generated);
	s->ran_out = !r;
	if (!r)
		return;
	r->options.stop_at_fp = s->stops_at_fp;
	dwu_read_ahead(r, w->at.pc, s->kind != CALLING,
		       w->is_unhurried ? r->budget - r->budget / 4 :
					 dwu_ahead_share(r),
		       &s->ahead);
	dwu_stop_reading(w);
	s->uses_fp = r->uses_fp;
	s->ran_out = r->ran_out;
	s->sp_insn = r->sp_insn;
	s->stub = r->stub;
	s->early_exit = r->early_exit;
}

static bool special_rule(const struct dwu_walk *w, u8 flag,
			 struct dwu_code_rule *rule)
{
	*rule = (struct dwu_code_rule){ .cfa_reg = w->abi->sp, .flags = flag };
	return true;
}

static bool by_signal_frame(struct dwu_walk *w, struct dwu_search *s,
			    struct dwu_code_rule *rule)
{
	return dwu_is_sigreturn(w, &w->at) &&
	       special_rule(w, DWU_CODE_SIGRETURN, rule);
}

/* The frame was interrupted where there is no code to read. */
static bool by_wild_call(struct dwu_walk *w, struct dwu_search *s,
			 struct dwu_code_rule *rule)
{
	struct dwu_frame frame = w->at;

	if (dwu_text_at(&w->reader->text, frame.pc, 1))
		return false;
	/* The page may be about to be mapped, so no failure is to be stored. */
	w->reader->text.missed = true;
	dwu_catch_up(w);
	dwu_leaf_rule(w->abi, 0, rule);
	return dwu_undo_wild_call(w, &frame, w->regs);
}

/* A program's entry may have no CFI to say that it has no caller. */
static bool by_first_sp(struct dwu_walk *w, struct dwu_search *s,
			struct dwu_code_rule *rule)
{
	return w->ops->stack_base &&
	       dwu_no_frame_between(w, w->at.sp, w->ops->stack_base(w)) &&
	       special_rule(w, DWU_CODE_OUTERMOST, rule);
}

static bool by_planted_base(struct dwu_walk *w, struct dwu_search *s,
			    struct dwu_code_rule *rule)
{
	return dwu_is_stack_base(w, &w->at) &&
	       special_rule(w, DWU_CODE_OUTERMOST, rule);
}

/*
 * A function has only just been entered: a register still points to its start,
 * and its return address is on top. Reading ahead would be misled if the function
 * calls a stub to build its frame. An interpreter's return by a jump looks the same.
 */
static bool by_entry(struct dwu_walk *w, struct dwu_search *s,
		     struct dwu_code_rule *rule)
{
	unsigned long pc = w->at.pc;

	dwu_leaf_rule(w->abi, 0, rule);
	dwu_catch_up(w);
	if (!dwu_was_entered_at(w, w->regs, pc - MAX_ENTRY_SIZE, pc) ||
	    !is_nearest(w, rule))
		return false;
	read_ahead(w, s);
	return s->ahead.method != DWU_BY_RETURN ||
	       (s->ahead.cfa_reg == w->abi->fp &&
		!(s->ahead.flags & DWU_CODE_SP_SAVED));
}

/*
 * An interpreter that grows its caller's frame saves the old SP below its record, and
 * so does a function that realigns its stack. The record alone then gives a wrong SP.
 */
static bool may_save_sp(struct dwu_walk *w, const struct dwu_search *s)
{
	unsigned long slot = w->at.fp - WORD, sp;

	/* A compiler's prologue may not have got that far yet. */
	if (w->at.exact && !s->generated &&
	    w->at.fp - w->at.sp < MAX_SAVED_WORDS * WORD)
		return true;
	w->work++;
	for (int i = 0; i < MAX_SAVED_WORDS && slot >= w->at.sp;
	     i++, slot -= WORD)
		if (dwu_read_word(w, slot, &sp) &&
		    sp - w->at.fp < DWU_MAX_SPARE_BYTES)
			return true;
	return false;
}

/*
 * A compiler may point FP at a local that holds an old return address, so its code
 * has to show that it uses FP. So does a leaf, whose return address may be in a
 * register for the moment.
 */
static bool by_nearest_record(struct dwu_walk *w, struct dwu_search *s,
			      struct dwu_code_rule *rule)
{
	if (w->at.fp - w->at.sp > DWU_MAX_SCAN_WORDS * WORD ||
	    may_save_sp(w, s) || !record_is_nearest(w, s, rule))
		return false;
	if (s->generated && !w->at.exact)
		return true;
	s->stops_at_fp = !w->at.exact || !may_return_by_register(w);
	read_ahead(w, s);
	return s->stops_at_fp && s->uses_fp;
}

/* The code ahead realigns its stack, so its record holds only a copy of the PC. */
static bool is_realigned(const struct dwu_search *s)
{
	return s->ahead.method == DWU_BY_RETURN &&
	       s->ahead.flags & DWU_CODE_CFA_SAVED;
}

static bool by_any_nearest_record(struct dwu_walk *w, struct dwu_search *s,
				  struct dwu_code_rule *rule)
{
	return !is_realigned(s) && record_is_nearest(w, s, rule);
}

static bool by_return(struct dwu_walk *w, struct dwu_search *s,
		      struct dwu_code_rule *rule)
{
	read_ahead(w, s);
	*rule = s->ahead;
	return rule->method == DWU_BY_RETURN;
}

static bool by_guessed_return(struct dwu_walk *w, struct dwu_search *s,
			      struct dwu_code_rule *rule)
{
	*rule = s->ahead;
	return rule->method == DWU_BY_GUESSED_RETURN &&
	       !((s->uses_fp || s->keeps_fp) && rule->fp == DWU_CODE_FP_LOST);
}

static bool by_nearest_return(struct dwu_walk *w, struct dwu_search *s,
			      struct dwu_code_rule *rule)
{
	return by_guessed_return(w, s, rule) && !rule->flags &&
	       is_nearest(w, rule);
}

/* Reading ahead has seen the code enter another function, with no frame of its own. */
static bool by_stub(struct dwu_walk *w, struct dwu_search *s,
		    struct dwu_code_rule *rule)
{
	*rule = s->stub;
	return rule->method == DWU_BY_STUB ? is_nearest(w, rule) : rule->method;
}

/*
 * The PC is in a prologue or an epilogue, where FP is the caller's. That the rule
 * leads to a return address is the evidence.
 */
static bool by_early_exit(struct dwu_walk *w, struct dwu_search *s,
			  struct dwu_code_rule *rule)
{
	*rule = s->early_exit;
	return rule->method;
}

/*
 * A JIT's nearest prologue is trusted with no path from it to the PC. Code that keeps
 * frame pointers has them on its slow paths too, and has quicker methods after this.
 */
static bool by_prologue(struct dwu_walk *w, struct dwu_search *s,
			struct dwu_code_rule *rule)
{
	struct dwu_code_reader *r;
	bool found;

	if (s->keeps_fp && s->ran_out && !w->is_unhurried)
		return false;
	r = dwu_start_reading(w, s->generated && !s->keeps_fp);
	if (!r)
		return false;
	found = dwu_read_prologue(r, w->at.pc, w->at.exact, rule);
	dwu_stop_reading(w);
	if (found)
		s->sp_insn = r->sp_insn;
	return found;
}

static bool is_jit(struct dwu_walk *w, unsigned long pc)
{
	return w->ops->code_key(w, pc).is_generated;
}

/*
 * The first samples come before the code's score can be trusted. Until some function
 * has gone without a record, a near FP will do with one more sign: another function
 * has had a record, or this one leads from generated code to generated code.
 */
static bool seems_to_keep_fp(struct dwu_walk *w, const struct dwu_search *s)
{
	struct dwu_frame caller;

	if (s->keeps_fp)
		return true;
	if (s->fp_score < 0 || w->at.fp - w->at.sp > DWU_MAX_SCAN_WORDS * WORD)
		return false;
	if (s->fp_score || w->at.source == DWU_FROM_RECORD)
		return true;
	return is_jit(w, w->at.pc) &&
	       dwu_points_to_code(w, w->at.fp + w->abi->record + WORD,
				  &caller) &&
	       is_jit(w, caller.pc);
}

/*
 * In code that keeps frame pointers, a return address on top is seldom stale. It is
 * an unset local if the code uses FP, or is a JIT's and too long to read.
 */
static bool by_frameless(struct dwu_walk *w, struct dwu_search *s,
			 struct dwu_code_rule *rule)
{
	dwu_leaf_rule(w->abi, 0, rule);
	if (s->uses_fp || (s->ran_out && is_jit(w, w->at.pc)))
		return false;
	return seems_to_keep_fp(w, s) && is_nearest(w, rule);
}

/* Code does not use a register that only its callers have set. */
static bool by_used_record(struct dwu_walk *w, struct dwu_search *s,
			   struct dwu_code_rule *rule)
{
	dwu_record_rule(w->abi, rule);
	return s->uses_fp && !is_realigned(s);
}

/* Its call is followed by code that seems to return, and would lead to dead frames. */
static bool by_go_scheduler(struct dwu_walk *w, struct dwu_search *s,
			    struct dwu_code_rule *rule)
{
	return dwu_is_go_scheduler(w->abi, &w->reader->text, w->at.pc) &&
	       special_rule(w, DWU_CODE_OUTERMOST, rule);
}

static bool by_runtime(struct dwu_walk *w, struct dwu_search *s,
		       struct dwu_code_rule *rule)
{
	w->work += PATTERNS_WORK;
	return dwu_is_outermost(w->abi, &w->reader->text, w->at.pc,
				w->at.exact) &&
	       special_rule(w, DWU_CODE_OUTERMOST, rule);
}

/* A new thread has its parent's FP. */
static bool by_stack_switch(struct dwu_walk *w, struct dwu_search *s,
			    struct dwu_code_rule *rule)
{
	return dwu_find_stack_switch(w, rule) &&
	       (s->is_repeat || !dwu_is_outermost(w->abi, &w->reader->text,
						  w->at.pc, w->at.exact));
}

static bool by_call(struct dwu_walk *w, struct dwu_search *s,
		    struct dwu_code_rule *rule)
{
	return dwu_find_call(w, DWU_MAX_SCAN_WORDS, rule);
}

/* This much of it is quicker than the search for a prologue. */
static bool by_call_on_top(struct dwu_walk *w, struct dwu_search *s,
			   struct dwu_code_rule *rule)
{
	return dwu_find_call(w, 1, rule);
}

static bool by_borrowed_frame(struct dwu_walk *w, struct dwu_search *s,
			      struct dwu_code_rule *rule)
{
	return !s->keeps_fp && dwu_find_borrowed_frame(w, rule);
}

static bool by_borrowed_frame_again(struct dwu_walk *w, struct dwu_search *s,
				    struct dwu_code_rule *rule)
{
	return s->borrows_frames && by_borrowed_frame(w, s, rule);
}

/*
 * May an interrupted function have made no record, so that only the link register
 * has its caller? After a call of its own, that points into the function itself.
 */
static bool link_may_hold_caller(struct dwu_walk *w)
{
	struct dwu_frame caller = { .source = DWU_FROM_CODE }, saved;
	const unsigned long near = DWU_MAX_PROLOGUE_DISTANCE;
	unsigned long pc = w->at.pc, target;

	if (!w->at.exact || w->abi->link == DWU_NO_REG ||
	    !dwu_walk_reg(w, w->abi->link, &caller.pc) ||
	    !w->ops->find(w, &caller).rule ||
	    !dwu_is_return_address(w, &caller, &target) ||
	    (dwu_points_to_code(w, w->at.fp + w->abi->record + WORD, &saved) &&
	     saved.pc == caller.pc))
		return false;
	return pc - caller.pc + near > 2 * near ||
	       pc - target < min(pc - caller.pc, near);
}

/*
 * Follow FP as the kernel would, where that is known to be safe. A stub that has
 * taken a return address's place has the FP of the frame that it stands for.
 */
static bool by_frame_pointer(struct dwu_walk *w, struct dwu_search *s,
			     struct dwu_code_rule *rule)
{
	dwu_record_rule(w->abi, rule);
	return s->kind == PLANTED ||
	       (seems_to_keep_fp(w, s) && !link_may_hold_caller(w));
}

static const struct method {
	enum dwu_method id;
	bool (*find)(struct dwu_walk *w, struct dwu_search *s,
		     struct dwu_code_rule *rule);
	u8 flags;
} methods[] = {
	{ DWU_BY_WILD_CALL, by_wild_call, STOPPED | ONCE },
	{ DWU_BY_SIGNAL_FRAME, by_signal_frame, STOPPED | PLANTED },
	{ DWU_BY_STACK_BASE, by_first_sp, CALLING },
	{ DWU_BY_RUNTIME, by_go_scheduler, CALLING | READS },
	{ DWU_BY_ENTRY, by_entry, STOPPED | GENERATED | X86 | READS | WEAK },
	{ DWU_BY_NEAREST_RECORD, by_nearest_record, ORDINARY | X86 | READS },
	{ DWU_BY_RETURN, by_return, ORDINARY | PLANTED | READS },
	{ DWU_BY_STACK_BASE, by_planted_base, PLANTED | READS },
	{ DWU_BY_STACK_SWITCH, by_stack_switch, ORDINARY | X86 | ONCE },
	{ DWU_BY_BORROWED_FRAME, by_borrowed_frame_again,
	  ORDINARY | GENERATED | X86 },
	{ DWU_BY_GUESSED_RETURN, by_nearest_return,
	  ORDINARY | GENERATED | READS },
	{ DWU_BY_GUESSED_RETURN, by_early_exit,
	  STOPPED | GENERATED | X86 | READS | WEAK },
	{ DWU_BY_STUB, by_stub, STOPPED | GENERATED | X86 | READS | WEAK },
	{ DWU_BY_NEAREST_RECORD, by_any_nearest_record,
	  ORDINARY | GENERATED | WEAK },
	{ DWU_BY_CALL, by_call_on_top, ORDINARY | X86 | READS },
	{ DWU_BY_PROLOGUE, by_prologue, ORDINARY | READS },
	{ DWU_BY_FRAMELESS, by_frameless, STOPPED | X86 | WEAK },
	{ DWU_BY_GUESSED_RETURN, by_guessed_return, ORDINARY | READS | WEAK },
	{ DWU_BY_RECORD, by_used_record, ORDINARY | READS | WEAK },
	{ DWU_BY_STUB, by_stub, ORDINARY | X86 | READS | WEAK },
	{ DWU_BY_RUNTIME, by_runtime, CALLING | WEAK },
	{ DWU_BY_RUNTIME, by_runtime, STOPPED | ONCE },
	{ DWU_BY_STACK_BASE, by_first_sp, STOPPED | ONCE },
	{ DWU_BY_NEAREST_RECORD, by_any_nearest_record, ORDINARY | WEAK },
	{ DWU_BY_CALL, by_call, ORDINARY | X86 },
	{ DWU_BY_BORROWED_FRAME, by_borrowed_frame,
	  ORDINARY | GENERATED | X86 | WEAK },
	{ DWU_BY_FRAME_POINTER, by_frame_pointer, ORDINARY | PLANTED | ONCE },
};

static u8 kind_of(struct dwu_walk *w)
{
	struct dwu_text *text = dwu_fresh_text(w);
	unsigned long pc = w->at.pc, target;

	w->work += SEARCH_WORK;
	text->missed = false;
	if (w->at.exact)
		return STOPPED;
	if (dwu_follows_call(w->reader, pc, &target) ||
	    dwu_is_interpreter_return(w->abi, text, pc) ||
	    !dwu_text_at(text, pc, 1))
		return CALLING;
	return PLANTED;
}

/* Gets the next rule to try for the walk's frame. Returns false after the last. */
bool dwu_next_rule(struct dwu_walk *w, struct dwu_search *s,
		   struct dwu_code_rule *rule)
{
	u8 unmet = (s->generated ? 0 : GENERATED) |
		   (s->skips_code ? READS : 0) |
		   (w->abi->link == DWU_NO_REG && !w->at.sp_is_bound ? 0 : X86);

	if (!s->kind) {
		/* Where FP will do, keep some time for following it through a deep stack. */
		int reserve = s->fp_score > 0 && !w->at.exact ?
				      DWU_SAMPLE_SEARCH_WORK / 2 :
				      0;

		s->sp_insn = w->at.pc;
		s->is_repeat = s->next;
		s->kind = CALLING;
		/* With no time left, only the last method is quick enough. */
		if (dwu_work_left(w) <= reserve)
			s->ran_out = true;
		else
			s->kind = kind_of(w);
		if (s->ran_out)
			s->next = ARRAY_SIZE(methods) - 1;
	}
	while (s->next < ARRAY_SIZE(methods)) {
		const struct method *m = &methods[s->next++];

		if (!(m->flags & s->kind) || m->flags & unmet ||
		    !m->find(w, s, rule))
			continue;
		rule->method = m->id;
		s->is_final =
			!(m->flags & ONCE) &&
			!(m->flags & WEAK && s->ran_out && !w->is_learning);
		return true;
	}
	return false;
}

/* These are keys in the tool's JSON. */
const char *dwu_method_name(enum dwu_method method)
{
	static const char *const names[DWU_NR_METHODS] = {
		[DWU_BY_NOTHING] = "none",
		[DWU_BY_RETURN] = "return",
		[DWU_BY_PROLOGUE] = "prologue",
		[DWU_BY_GUESSED_RETURN] = "guessed_return",
		[DWU_BY_RECORD] = "used_record",
		[DWU_BY_NEAREST_RECORD] = "nearest_record",
		[DWU_BY_ENTRY] = "entry",
		[DWU_BY_STUB] = "stub",
		[DWU_BY_CALL] = "call",
		[DWU_BY_FRAMELESS] = "frameless",
		[DWU_BY_BORROWED_FRAME] = "borrowed_frame",
		[DWU_BY_STACK_SWITCH] = "stack_switch",
		[DWU_BY_WILD_CALL] = "wild_call",
		[DWU_BY_SIGNAL_FRAME] = "signal_frame",
		[DWU_BY_STACK_BASE] = "stack_base",
		[DWU_BY_RUNTIME] = "runtime",
		[DWU_BY_FRAME_POINTER] = "frame_pointer",
		[DWU_BY_CORRECTION] = "correction",
	};

	return names[method];
}
