// SPDX-License-Identifier: GPL-2.0
/*
 * Any word on a stack may be a stale return address, and FP may be an ancestor's.
 * So each method needs evidence: from the code, from the stack, or from both.
 * A method only proposes a rule. If that leads to no caller, the next is tried.
 */
#include "core/walk/methods.h"

#include "core/code/runtimes.h"
#include "core/walk/apply.h"
#include "core/walk/regs.h"
#include "core/walk/scan.h"
#include "core/walk/store.h"

#define WORD sizeof(long)

/* How far before the PC a function may begin, for each method that asks. */
#define MAX_ENTRY_SIZE 32
#define MAX_SWITCHER_SIZE 512
#define MAX_FUNCTION_SIZE 4096
/* The most registers that a function saves right below its record */
#define MAX_SAVED_WORDS 6
#define DIRECT_REACH (1UL << 31)
/* CFI is not looked for so close to a frame that has none. */
#define NEARBY (32UL << 10)
/* How far into a function its frame is complete, and the steps in which we look. */
#define MAX_PROLOGUE_SIZE 128
#define PROLOGUE_STEP 32
/* How far before an indirect call its target may be loaded. */
#define MAX_CALL_SETUP 24
/* What it costs to start reading, in the units of &dwu_walk.work. */
#define START_WORK 3
/* Likewise for a search, apart from its methods: to look, to check and to store. */
#define SEARCH_WORK 8
/* A compiler lowers SP by more than this in a loop, which the reader cannot count. */
#define PROBE_INTERVAL 4096

/* Kinds of frame */
#define EXACT 1 /* it was interrupted */
#define CALLING 2 /* its PC follows a call */
#define PLANTED 4 /* its PC follows no call, but was put in a return slot */
#define ORDINARY (EXACT | CALLING)
/* A method's other conditions */
#define GENERATED 8 /* only for &dwu_search.generated */
#define X86 0x10 /* only where a call pushes its return address */
#define READS 0x20 /* not for &dwu_search.skips_code */
/* Whether its rule is final */
#define WEAK 0x40 /* not if reading ahead has run out of time */
#define ONCE 0x80 /* never */

/* For &dwu_read_options.known_rule. A function's code has CFI throughout, or none. */
static bool rule_from_cfi(void *walk, unsigned long pc, bool exact,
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
	return !exact && rule_from_cfi(walk, pc, exact, rule, sp_insn);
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
		       rule_from_cfi(w, pc, exact, rule, sp_insn);
	*rule = stored.rule;
	*sp_insn = pc - key.value % DWU_STORE_BLOCK + stored.first +
		   stored.sp_insn;
	return rule->method;
}

/* Lends the reader all the work that is left. Returns NULL if that is too little. */
static struct dwu_code_reader *start_reading(struct dwu_walk *w, bool generated)
{
	struct dwu_code_reader *r = w->reader;

	w->work += START_WORK;
	r->options = (struct dwu_read_options){ generated,
						.known_rule = any_known_rule };
	r->budget = dwu_work_left(w);
	if (r->budget <= 0)
		return NULL;
	w->work += r->budget;
	return r;
}

static void stop_reading(struct dwu_walk *w)
{
	w->work -= w->reader->budget;
}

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
	w->reader->stub.method = DWU_BY_NOTHING;
	r = start_reading(w, s->generated);
	s->ran_out = !r;
	if (!r)
		return;
	r->options.stop_at_fp = s->stops_at_fp;
	dwu_read_ahead(r, w->at.pc, s->kind != CALLING,
		       w->is_unhurried ? r->budget - r->budget / 4 :
					 dwu_ahead_share(r),
		       &s->ahead);
	stop_reading(w);
	s->uses_fp = r->uses_fp;
	s->ran_out = r->ran_out;
	s->sp_insn = r->sp_insn;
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

/*
 * Whoever makes a stack for a coroutine puts an address at its base, of code that
 * ends the coroutine. That code never returns, or has nowhere to return to.
 */
static bool by_planted_base(struct dwu_walk *w, struct dwu_search *s,
			    struct dwu_code_rule *rule)
{
	read_ahead(w, s);
	return ((!s->ran_out && w->reader->traps && !w->reader->may_return) ||
		dwu_no_frame_above(w, w->at.sp)) &&
	       special_rule(w, DWU_CODE_OUTERMOST, rule);
}

/*
 * A function has only just been entered: a register still points to its start,
 * and its return address is on top. Reading ahead would be misled if the function
 * calls a stub to build its frame.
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
	       s->ahead.cfa_reg == w->abi->fp;
}

/*
 * An interpreter that grows its caller's frame saves the old SP below its record, and
 * so does a function that realigns its stack. The record alone then gives a wrong SP.
 */
static bool may_save_sp(struct dwu_walk *w)
{
	unsigned long slot = w->at.fp - WORD, sp;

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
	if (w->at.fp - w->at.sp > DWU_MAX_SCAN_WORDS * WORD || may_save_sp(w) ||
	    !record_is_nearest(w, s, rule))
		return false;
	if (s->generated && !w->at.exact)
		return true;
	s->stops_at_fp = !w->at.exact || !may_return_by_register(w);
	read_ahead(w, s);
	return s->stops_at_fp && s->uses_fp;
}

static bool by_any_nearest_record(struct dwu_walk *w, struct dwu_search *s,
				  struct dwu_code_rule *rule)
{
	return record_is_nearest(w, s, rule);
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
	*rule = w->reader->stub;
	return rule->method == DWU_BY_STUB ? is_nearest(w, rule) : rule->method;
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
	r = start_reading(w, s->generated && !s->keeps_fp);
	if (!r)
		return false;
	found = dwu_read_prologue(r, w->at.pc, w->at.exact, rule);
	stop_reading(w);
	if (found)
		s->sp_insn = r->sp_insn;
	return found;
}

/* In code that keeps frame pointers, a return address on top is seldom stale. */
static bool by_frameless(struct dwu_walk *w, struct dwu_search *s,
			 struct dwu_code_rule *rule)
{
	dwu_leaf_rule(w->abi, 0, rule);
	return s->keeps_fp && is_nearest(w, rule);
}

/* Code does not use a register that only its callers have set. */
static bool by_used_record(struct dwu_walk *w, struct dwu_search *s,
			   struct dwu_code_rule *rule)
{
	dwu_record_rule(w->abi, rule);
	return s->uses_fp;
}

static bool by_runtime(struct dwu_walk *w, struct dwu_search *s,
		       struct dwu_code_rule *rule)
{
	w->work += START_WORK;
	return dwu_is_outermost(w->abi, &w->reader->text, w->at.pc,
				w->at.exact) &&
	       special_rule(w, DWU_CODE_OUTERMOST, rule);
}

/* Does @frame's own rule put its record where its FP points? */
static bool owns_record(struct dwu_walk *w, struct dwu_frame *frame)
{
	struct dwu_found found = w->ops->find(w, frame);
	struct dwu_code_reader *r;
	struct dwu_code_rule rule;
	struct dwu_frame caller;

	if (!dwu_apply_rule_briefly(w, frame, found, &caller)) {
		r = start_reading(w, false);
		if (!r)
			return false;
		dwu_read_rule(r, frame->pc, false, r->budget, &rule);
		stop_reading(w);
		if (!rule.method || dwu_code_needs_regs(w->abi, &rule) ||
		    dwu_apply_code_rule(w, frame, &rule, &caller, false))
			return false;
	}
	return caller.sp == frame->fp + w->abi->record + 2 * WORD;
}

/*
 * A function that has switched stacks without setting FP, as Go's do, leaves FP
 * at its caller's record. Below that lies the return address of a call to it.
 */
static bool by_stack_switch(struct dwu_walk *w, struct dwu_search *s,
			    struct dwu_code_rule *rule)
{
	unsigned long fp = w->at.fp, target;
	struct dwu_frame caller;

	if (fp % WORD || fp - w->at.sp <= DWU_MAX_SCAN_WORDS * WORD ||
	    !dwu_points_to_code(w, fp + WORD, &caller))
		return false;
	/* A new thread has its parent's FP, and a scheduler that of its last task. */
	if (!s->skips_code && by_runtime(w, s, rule))
		return false;
	for (int i = 1; i <= DWU_MAX_SCAN_WORDS && dwu_work_left(w) > 0; i++) {
		unsigned long slot = fp - i * WORD;

		/* A direct call does not reach far, and most words are further off. */
		if (!dwu_read_word(w, slot, &target) ||
		    target - w->at.pc + DIRECT_REACH > 2 * DIRECT_REACH ||
		    !dwu_holds_return_address(w, slot, &caller, &target) ||
		    w->at.pc - target >= MAX_SWITCHER_SIZE ||
		    !owns_record(w, &caller))
			continue;
		dwu_record_rule(w->abi, rule);
		rule->cfa_offset = caller.sp - fp;
		rule->fp = 0;
		return true;
	}
	return false;
}

/*
 * A function with neither a return nor a prologue to be found, such as an endless
 * loop in a leaf, is still named by the call that entered it.
 */
static bool by_call(struct dwu_walk *w, struct dwu_search *s,
		    struct dwu_code_rule *rule)
{
	struct dwu_frame caller, found;
	struct dwu_code_reader *r;
	unsigned long target;
	bool leads_here;

	for (int i = 0; i < DWU_MAX_SCAN_WORDS && dwu_work_left(w) > 0; i++) {
		if (!dwu_holds_return_address(w, w->at.sp + i * WORD, &caller,
					      &target) ||
		    w->at.pc - target >= MAX_FUNCTION_SIZE)
			continue;
		r = start_reading(w, false);
		if (!r)
			break;
		r->may_be_case = false;
		leads_here = dwu_read_from_entry(r, target, w->at.pc, rule);
		stop_reading(w);
		if (leads_here && !dwu_code_needs_regs(w->abi, rule) &&
		    !dwu_apply_code_rule(w, &w->at, rule, &found, false) &&
		    found.sp == caller.sp)
			return true;
	}
	return false;
}

/* Does the function at @entry have CFI, and a frame of @size bytes? */
static bool has_frame_of(struct dwu_walk *w, unsigned long entry, long size,
			 struct dwu_code_rule *rule)
{
	for (int at = 0; at <= MAX_PROLOGUE_SIZE; at += PROLOGUE_STEP) {
		w->work++;
		if (!rule_from_cfi(w, entry + at, true, rule, NULL))
			break;
		if (rule->cfa_reg != w->abi->sp)
			continue;
		/* LuaJIT has one rule for all its entries, and its traces add to it. */
		if (!at && rule->cfa_offset > WORD && rule->cfa_offset <= size)
			rule->cfa_offset = size;
		if (rule->cfa_offset == size)
			return true;
	}
	return false;
}

/* Likewise, for a function that the code before @ra may have got from a variable. */
static bool calls_frame_of(struct dwu_walk *w, unsigned long ra, long size,
			   struct dwu_code_rule *rule)
{
	unsigned long addr;
	u8 code[MAX_CALL_SETUP];
	s32 offset;

	if (w->reader->text.read(w, ra - sizeof(code), code, sizeof(code)) <
	    sizeof(code))
		return false;
	for (size_t i = 0; i + 1 + sizeof(offset) <= sizeof(code); i++) {
		/* A ModRM byte for "offset(%rip)" */
		if ((code[i] & 0xc7) != 5)
			continue;
		memcpy(&offset, code + i + 1, sizeof(offset));
		addr = ra - sizeof(code) + i + 1 + sizeof(offset) + offset;
		/* A library reaches its own variables through its GOT. */
		for (int loads = 0; loads < 2 && dwu_read_word(w, addr, &addr);
		     loads++)
			if (has_frame_of(w, addr, size, rule))
				return true;
	}
	return false;
}

/*
 * An interpreter jumps to the code that it has generated, which then runs in the
 * interpreter's frame. So look for a call of a function that has CFI, and whose
 * frame would end just at SP.
 */
static bool by_borrowed_frame(struct dwu_walk *w, struct dwu_search *s,
			      struct dwu_code_rule *rule)
{
	struct dwu_frame caller;
	unsigned long target;

	for (long size = 2 * WORD;
	     size <= DWU_MAX_SCAN_WORDS * WORD && dwu_work_left(w) > 0;
	     size += DWU_CALL_ALIGN)
		if (dwu_holds_return_address(w, w->at.sp + size - WORD, &caller,
					     &target) &&
		    (target ? has_frame_of(w, target, size, rule) :
			      calls_frame_of(w, caller.pc, size, rule)))
			return true;
	return false;
}

static bool by_borrowed_frame_again(struct dwu_walk *w, struct dwu_search *s,
				    struct dwu_code_rule *rule)
{
	return s->borrows_frames && by_borrowed_frame(w, s, rule);
}

/*
 * A runtime goes from a call to a method through stubs that have no frame. SP is
 * then as the call left it, and not aligned as in the body of a function.
 */
static bool by_top_word(struct dwu_walk *w, struct dwu_search *s,
			struct dwu_code_rule *rule)
{
	struct dwu_frame caller;
	unsigned long target;

	dwu_leaf_rule(w->abi, 0, rule);
	return dwu_holds_return_address(w, w->at.sp, &caller, &target) &&
	       (!(caller.sp % DWU_CALL_ALIGN) ||
		dwu_is_interpreter_return(w->abi, &w->reader->text, caller.pc));
}

/*
 * Follow FP as the kernel would, where that is known to be safe. A stub that has
 * taken a return address's place has the FP of the frame that it stands for.
 */
static bool by_frame_pointer(struct dwu_walk *w, struct dwu_search *s,
			     struct dwu_code_rule *rule)
{
	dwu_record_rule(w->abi, rule);
	return s->keeps_fp || s->kind == PLANTED;
}

static const struct method {
	enum dwu_method id;
	u8 flags;
	bool (*find)(struct dwu_walk *w, struct dwu_search *s,
		     struct dwu_code_rule *rule);
} methods[] = {
	/* clang-format off */
	{ DWU_BY_WILD_CALL,	 EXACT | ONCE,				by_wild_call },
	{ DWU_BY_SIGNAL_FRAME,	 EXACT | PLANTED,			by_signal_frame },
	{ DWU_BY_STACK_BASE,	 CALLING,				by_first_sp },
	{ DWU_BY_ENTRY,		 EXACT | GENERATED | X86 | READS,	by_entry },
	{ DWU_BY_NEAREST_RECORD, ORDINARY | X86 | READS,		by_nearest_record },
	{ DWU_BY_RETURN,	 ORDINARY | PLANTED | READS,		by_return },
	{ DWU_BY_STACK_BASE,	 PLANTED | READS,			by_planted_base },
	{ DWU_BY_STACK_SWITCH,	 ORDINARY | X86 | ONCE,			by_stack_switch },
	{ DWU_BY_BORROWED_FRAME, ORDINARY | GENERATED | X86,		by_borrowed_frame_again },
	{ DWU_BY_GUESSED_RETURN, ORDINARY | GENERATED | READS,		by_nearest_return },
	{ DWU_BY_STUB,		 EXACT | GENERATED | X86 | READS | WEAK,by_stub },
	{ DWU_BY_NEAREST_RECORD, ORDINARY | GENERATED | WEAK,		by_any_nearest_record },
	{ DWU_BY_PROLOGUE,	 ORDINARY | READS,			by_prologue },
	{ DWU_BY_TOP_WORD,	 EXACT | X86 | WEAK,			by_frameless },
	{ DWU_BY_GUESSED_RETURN, ORDINARY | READS | WEAK,		by_guessed_return },
	{ DWU_BY_RECORD,	 ORDINARY | READS | WEAK,		by_used_record },
	{ DWU_BY_STUB,		 ORDINARY | X86 | READS | WEAK,		by_stub },
	{ DWU_BY_RUNTIME,	 CALLING | WEAK,			by_runtime },
	{ DWU_BY_RUNTIME,	 EXACT | ONCE,				by_runtime },
	{ DWU_BY_STACK_BASE,	 EXACT | ONCE,				by_first_sp },
	{ DWU_BY_NEAREST_RECORD, ORDINARY | WEAK,			by_any_nearest_record },
	{ DWU_BY_CALL,		 ORDINARY | X86,			by_call },
	{ DWU_BY_TOP_WORD,	 EXACT | GENERATED | X86 | WEAK,	by_top_word },
	{ DWU_BY_BORROWED_FRAME, ORDINARY | GENERATED | X86 | WEAK,	by_borrowed_frame },
	{ DWU_BY_FRAME_POINTER,	 ORDINARY | PLANTED | ONCE,		by_frame_pointer },
	/* clang-format on */
};

static u8 kind_of(struct dwu_walk *w)
{
	struct dwu_text *text = dwu_fresh_text(w);
	unsigned long pc = w->at.pc, target;

	w->work += SEARCH_WORK;
	text->missed = false;
	if (w->at.exact)
		return EXACT;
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
		int reserve = s->keeps_fp && !w->at.exact ?
				      DWU_SAMPLE_SEARCH_WORK / 2 :
				      0;

		s->sp_insn = w->at.pc;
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
			!(m->flags & WEAK && s->ran_out && !w->is_unhurried);
		return true;
	}
	return false;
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
	r = start_reading(w, false);
	if (!r)
		return false;
	dwu_fresh_text(w);
	r->options.known_rule = rule_of_call;
	dwu_read_ahead(r, frame.pc, true, min(r->budget, DWU_MAX_FRAME_INSNS),
		       rule);
	stop_reading(w);
	if (rule->method != DWU_BY_RETURN || rule->flags ||
	    rule->cfa_reg != cfi->cfa_reg ||
	    rule->ra * WORD != cfi->ra_offset || r->now.has_called ||
	    r->now.sp_insn_size >= PROBE_INTERVAL)
		return false;
	rule->method = DWU_BY_CORRECTION;
	return rule->cfa_offset != cfi->cfa_offset;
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
		[DWU_BY_TOP_WORD] = "top_word",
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
