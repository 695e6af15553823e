// SPDX-License-Identifier: GPL-2.0
/*
 * Frames with no CFI. Any word on a stack may be a stale return address, and FP
 * may be an ancestor's. So each way to a caller needs evidence from the code.
 */
#include "core/walk/bare.h"

#include "core/code/runtimes.h"
#include "core/walk/apply.h"
#include "core/walk/learn.h"

#define WORD sizeof(long)

/* How far back a function may begin. */
#define MAX_FUNCTION_SIZE 4096
#define MAX_SWITCHER_SIZE 512
#define MAX_STUB_INSNS 16

/* Can a function return to @caller? Its PC may be corrected. */
bool dwu_check_caller(struct dwu_walk *w, struct dwu_frame *caller)
{
	const struct dwu_rule *rule;
	unsigned long target;

	if (dwu_cache_get(w->cache, caller->pc + w->salt) ||
	    dwu_has_learnt(w, caller->pc))
		return true;
	rule = w->ops->find(w, caller).rule;
	if (!rule)
		return false;
	if (dwu_is_return_address(w, caller, &target))
		return true;
	/* After fork(), the pages of a caller's code are often not mapped yet. */
	return rule->kind < DWU_RULE_NO_CFI &&
	       !dwu_text_at(&w->reader->paths.text, caller->pc - 1, 1);
}

/* The walk's frame is a signal trampoline. The registers go to @w->spare. */
bool dwu_by_signal_frame(struct dwu_walk *w, struct dwu_frame *caller)
{
	const struct dwu_signal_frame *layout = w->abi->signal;
	unsigned long addr = w->at.sp + layout->offset;
	struct dwu_regs *regs = w->spare;

	*caller = (struct dwu_frame){ .exact = true, .source = DWU_FROM_CODE };
	regs->known = 0;
	for (unsigned int i = 0; i < layout->count; i++, addr += WORD) {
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

/* Might the code at @pc, such as a PLT's, jump on without a frame of its own? */
static bool is_stub(struct dwu_walk *w, unsigned long pc)
{
	struct dwu_insn insn;

	w->nr_insns += MAX_STUB_INSNS;
	for (int i = 0; i < MAX_STUB_INSNS; i++, pc += insn.size) {
		if (!w->abi->decode(&w->reader->paths.text, pc, &insn) ||
		    insn.moved != DWU_NO_REG || insn.regs[0] == w->abi->sp ||
		    insn.base == w->abi->sp)
			break;
		if (insn.op > DWU_OP_BRANCH)
			return insn.op == DWU_OP_TAIL_CALL ||
			       insn.op == DWU_OP_INDIRECT;
	}
	return false;
}

/* It is well aligned, but is not where code runs on into the next page. */
static bool looks_like_entry(unsigned long pc)
{
	return !(pc % 64) && pc % 4096;
}

/*
 * A jump through a register leaves the PC in that register. If SP is also as a
 * call leaves it, the jump was a tail call, such as ld.so's to a library's _fini.
 */
static bool after_tail_call(struct dwu_walk *w, const struct dwu_frame *frame,
			    const struct dwu_regs *regs)
{
	if (w->abi->link != DWU_NO_REG || (frame->sp + WORD) % DWU_CALL_ALIGN)
		return false;
	for (unsigned int reg = 0; reg < w->abi->nr_regs; reg++)
		if (regs->known >> reg & 1 && regs->r[reg] == frame->pc)
			return true;
	return false;
}

/*
 * @frame was interrupted where there is no code to read: at a null pointer, or
 * on a page that is not yet mapped. If a call has just gone there, nothing has
 * changed since, and @frame becomes the one that made the call.
 */
bool dwu_by_wild_call(struct dwu_walk *w, struct dwu_frame *frame,
		      const struct dwu_regs *regs)
{
	struct dwu_frame caller = { .sp = frame->sp, .fp = frame->fp };
	unsigned int link = w->abi->link;
	unsigned long target;

	if (link == DWU_NO_REG) {
		if (!dwu_read_word(w, caller.sp, &caller.pc))
			return false;
		caller.sp += WORD;
	} else if (regs->known >> link & 1) {
		caller.pc = regs->r[link];
	}
	caller.source = DWU_FROM_CODE;
	if (!w->ops->find(w, &caller).rule || caller.pc == frame->pc ||
	    !dwu_follows_call(w->reader, caller.pc, &target) ||
	    (target && target != frame->pc && !looks_like_entry(frame->pc) &&
	     !after_tail_call(w, frame, regs) && !is_stub(w, target)))
		return false;
	*frame = caller;
	return true;
}

/* Does the function at @entry lead to the PC, and return to @caller from it? */
static bool is_entry(struct dwu_walk *w, unsigned long entry,
		     struct dwu_frame *caller)
{
	int budget = dwu_allowance(w, dwu_is_constant(w, w->at.pc));
	struct dwu_code_rule rule;
	struct dwu_frame found;
	bool leads_here;

	if (w->at.pc - entry >= MAX_FUNCTION_SIZE || budget <= 0)
		return false;
	leads_here =
		dwu_read_rule_from(w->reader, entry, w->at.pc, budget, &rule);
	w->nr_insns += DWU_LOOK_INSNS + budget - w->reader->paths.budget;
	if (!leads_here || dwu_code_needs_regs(w->abi, &rule) ||
	    dwu_apply_code_rule(w, &w->at, &rule, &found, false) ||
	    found.sp != caller->sp)
		return false;
	caller->fp = found.fp;
	return true;
}

/*
 * A function with neither a return nor a prologue to be found, such as a stub
 * or an endless loop in a leaf, is still named by the call that entered it.
 */
static bool by_call(struct dwu_walk *w, struct dwu_frame *caller)
{
	unsigned long slot = w->at.sp, target;
	u32 limit = dwu_search_limit(w, w->at.pc);

	for (int i = 0; i < DWU_MAX_SEARCH_WORDS; i++, slot += WORD) {
		if (w->nr_insns >= limit)
			break;
		if (dwu_holds_return_address(w, slot, caller, &target) &&
		    target && is_entry(w, target, caller))
			return true;
	}
	return false;
}

/*
 * A runtime goes from a call to a method through stubs that have no frame. SP is
 * then as the call left it, and not aligned as in the body of a function.
 */
static bool by_top_word(struct dwu_walk *w, struct dwu_frame *caller)
{
	unsigned long target;

	if (!w->at.exact || dwu_is_constant(w, w->at.pc) ||
	    !dwu_holds_return_address(w, w->at.sp, caller, &target))
		return false;
	return !(caller->sp % DWU_CALL_ALIGN) ||
	       dwu_is_interpreter_return(w->abi, &w->reader->paths.text,
					 caller->pc);
}

/* FP cannot be an ancestor's if no frame lies between it and SP. */
static bool by_nearest_record(struct dwu_walk *w, struct dwu_frame *caller)
{
	unsigned long record = w->at.fp + w->abi->record;
	struct dwu_code_rule rule;

	/* The return address of a leaf may be in no word of the stack. */
	if (record % WORD || (w->at.exact && w->abi->link != DWU_NO_REG))
		return false;
	dwu_record_rule(w->abi, &rule);
	return !dwu_apply_code_rule(w, &w->at, &rule, caller, false) &&
	       dwu_no_frame_between(w, &w->at, record) &&
	       dwu_check_caller(w, caller);
}

/* Does @frame's own rule put its record where its FP points? */
static bool owns_record(struct dwu_walk *w, const struct dwu_frame *frame)
{
	struct dwu_lesson lesson;
	struct dwu_frame caller;

	dwu_learn(w, frame, &lesson);
	return lesson.rule.method &&
	       !dwu_code_needs_regs(w->abi, &lesson.rule) &&
	       !dwu_apply_code_rule(w, frame, &lesson.rule, &caller, false) &&
	       caller.sp == frame->fp + w->abi->record + 2 * WORD;
}

/*
 * A function that has switched stacks without setting FP, as Go's do, leaves FP
 * at its caller's record. Below that lies the return address of a call to it.
 */
static bool by_stack_switch(struct dwu_walk *w, struct dwu_frame *caller)
{
	unsigned long slot = w->at.fp, target;
	u32 limit = dwu_search_limit(w, w->at.pc);

	if (slot % WORD || !dwu_read_word(w, slot, &target))
		return false;
	for (int i = 0; i < DWU_MAX_SEARCH_WORDS; i++) {
		slot -= WORD;
		if (w->nr_insns >= limit)
			break;
		if (dwu_holds_return_address(w, slot, caller, &target) &&
		    w->at.pc - target < MAX_SWITCHER_SIZE &&
		    owns_record(w, caller))
			return true;
	}
	return false;
}

/* Searches the stack for the caller of a frame whose code gave no rule. */
bool dwu_by_search(struct dwu_walk *w, struct dwu_frame *caller)
{
	if (by_nearest_record(w, caller))
		return true;
	if (w->abi->link != DWU_NO_REG || w->at.sp_is_bound)
		return false;
	if (w->at.fp - w->at.sp > DWU_MAX_SEARCH_WORDS * WORD && w->at.fp &&
	    by_stack_switch(w, caller))
		return true;
	return by_call(w, caller) || by_top_word(w, caller);
}
