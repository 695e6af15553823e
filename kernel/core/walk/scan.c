// SPDX-License-Identifier: GPL-2.0
#include "core/walk/scan.h"

#include "core/code/runtimes.h"
#include "core/walk/store.h"

#define WORD sizeof(long)
#define MAX_STUB_INSNS 16
/* In the units of &dwu_walk.work */
#define WORD_WORK 1
#define CALL_WORK 3

/* A reader's &dwu_text.read for an environment that has nothing faster. */
unsigned int dwu_read_code_by_words(void *walk, unsigned long addr,
				    void *buffer, unsigned int size)
{
	unsigned int done = 0;

	while (done < size) {
		unsigned int skip = (addr + done) % sizeof(long);
		unsigned int part =
			min_t(u32, sizeof(long) - skip, size - done);
		unsigned long word;

		if (!dwu_read_word(walk, addr + done - skip, &word))
			break;
		memcpy(buffer + done, (u8 *)&word + skip, part);
		done += part;
	}
	return done;
}

/* Is @frame in the code that a signal handler returns to? */
bool dwu_is_sigreturn(struct dwu_walk *w, const struct dwu_frame *frame)
{
	return w->reader && w->abi->signal &&
	       w->abi->signal->is_trampoline(dwu_fresh_text(w), frame->pc,
					     frame->exact);
}

/* @target is as for dwu_follows_call(). @frame is known to be in code. */
bool dwu_is_return_address(struct dwu_walk *w, const struct dwu_frame *frame,
			   unsigned long *target)
{
	*target = 0;
	w->work += CALL_WORK;
	return dwu_follows_call(w->reader, frame->pc, target) ||
	       dwu_is_interpreter_return(w->abi, &w->reader->text, frame->pc) ||
	       dwu_is_sigreturn(w, frame);
}

static bool is_readable(struct dwu_walk *w, unsigned long addr)
{
	return dwu_text_at(&w->reader->text, addr, 1);
}

/* Can a rule that came from code really lead to @caller? Its PC may be corrected. */
bool dwu_can_return_to(struct dwu_walk *w, struct dwu_frame *caller)
{
	struct dwu_stored_rule stored;
	const struct dwu_rule *rule;
	unsigned long target;

	caller->exact = false;
	if (dwu_cache_get(w->cache, caller->pc + w->salt))
		return true;
	w->work += WORD_WORK;
	rule = w->ops->find(w, caller).rule;
	if (!rule)
		return false;
	/*
	 * Go's functions are called by each other, and so by its table. With no time
	 * left, only rules that have been right before are in use.
	 */
	if (rule->not_dwarf || dwu_is_out_of_time(w))
		return true;
	if (rule->kind >= DWU_RULE_NO_CFI &&
	    dwu_store_get(w, caller, w->ops->code_key(w, caller->pc), &stored))
		return true;
	/* After fork(), the pages of a caller's code are often not mapped yet. */
	return dwu_is_return_address(w, caller, &target) ||
	       (rule->kind < DWU_RULE_NO_CFI &&
		!is_readable(w, caller->pc - 1));
}

/* If the word at @slot is an address in code, sets @caller as if it returned there. */
bool dwu_points_to_code(struct dwu_walk *w, unsigned long slot,
			struct dwu_frame *caller)
{
	*caller = (struct dwu_frame){
		.sp = slot + WORD,
		.fp = w->at.fp,
		.source = DWU_FROM_CODE,
	};
	w->work += WORD_WORK;
	return dwu_read_word(w, slot, &caller->pc) &&
	       w->ops->find(w, caller).rule;
}

/* Sets @caller as if the word at @slot were its return address. */
bool dwu_holds_return_address(struct dwu_walk *w, unsigned long slot,
			      struct dwu_frame *caller, unsigned long *target)
{
	return dwu_points_to_code(w, slot, caller) &&
	       dwu_is_return_address(w, caller, target);
}

/* Might the word at @slot be a return address? It may, if there is no time to look. */
static bool may_hold_return_address(struct dwu_walk *w, unsigned long slot)
{
	struct dwu_frame caller;
	unsigned long target;

	if (dwu_is_out_of_time(w))
		return true;
	return dwu_points_to_code(w, slot, &caller) &&
	       (dwu_is_return_address(w, &caller, &target) ||
		!is_readable(w, caller.pc - 1));
}

/*
 * Is there no return address from @start up to @end? Then no other frame can lie
 * between. A stale one makes this say no, which only cuts a stack short.
 */
bool dwu_no_frame_between(struct dwu_walk *w, unsigned long start,
			  unsigned long end)
{
	unsigned long unused;

	if (end - start > DWU_MAX_SCAN_WORDS * WORD ||
	    (start != end && !dwu_read_word(w, start, &unused)))
		return false;
	for (; start < end; start += WORD)
		if (may_hold_return_address(w, start))
			return false;
	return true;
}

/* Is there no return address above @sp, as far as we scan or the memory goes? */
bool dwu_no_frame_above(struct dwu_walk *w, unsigned long sp)
{
	for (int i = 0; i < DWU_MAX_SCAN_WORDS; i++)
		if (may_hold_return_address(w, sp + i * WORD))
			return false;
	return true;
}

/* A jump or a call through a register leaves its target there. Is it in this range? */
bool dwu_was_entered_at(struct dwu_walk *w, const struct dwu_regs *regs,
			unsigned long first, unsigned long last)
{
	for (unsigned int reg = 0; reg < w->abi->nr_regs; reg++)
		if (regs->known >> reg & 1 &&
		    regs->r[reg] - first <= last - first)
			return true;
	return false;
}

/* Might the code at @pc, such as a PLT's, jump on without a frame of its own? */
static bool is_stub(struct dwu_walk *w, unsigned long pc)
{
	struct dwu_insn insn;

	w->work += MAX_STUB_INSNS;
	for (int i = 0; i < MAX_STUB_INSNS; i++, pc += insn.size) {
		if (!w->abi->decode(&w->reader->text, pc, &insn) ||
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

/* If SP is as a call leaves it, a jump was a tail call, such as ld.so's to _fini. */
static bool after_tail_call(struct dwu_walk *w, const struct dwu_frame *frame,
			    const struct dwu_regs *regs)
{
	return w->abi->link == DWU_NO_REG &&
	       !((frame->sp + WORD) % DWU_CALL_ALIGN) &&
	       dwu_was_entered_at(w, regs, frame->pc, frame->pc);
}

/*
 * @frame was interrupted where there is no code to read: at a null pointer, or
 * on a page that is not yet mapped. If a call has just gone there, nothing has
 * changed since, and @frame becomes the one that made the call.
 */
bool dwu_undo_wild_call(struct dwu_walk *w, struct dwu_frame *frame,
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
