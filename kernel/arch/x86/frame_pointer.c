// SPDX-License-Identifier: GPL-2.0
/*
 * Steps by frame pointer, which find what the kernel's own unwinder does. rbp
 * points to a record: the caller's rbp, then the return address. Entry code
 * instead points it one byte into the registers that it has saved.
 */
#include "arch/x86/native.h"
#include "arch/x86/probe.h"
#include "arch/x86/stack.h"
#include "compat/x86.h"

#define RECORD_SIZE (2 * sizeof(long))

/*
 * Moves the walk's bounds to the stack that holds @size bytes at @addr. On the
 * same stack they must lie above SP: below it are frames that have returned.
 */
static bool reach(struct dwu_kwalk *kw, unsigned long addr, size_t size)
{
	struct dwu_walk *w = &kw->walk;

	if (addr >= w->stack_first && addr <= w->stack_last) {
		if (addr < w->at.sp)
			return false;
	} else if (!kw->arch.on_task_stack) { /* which is always the last */
		dwu_x86_find_stack(kw, addr);
	}
	return IS_ALIGNED(addr, sizeof(long)) && addr >= w->stack_first &&
	       addr + size - sizeof(long) <= w->stack_last;
}

static unsigned long return_address_at(struct dwu_kwalk *kw, unsigned long slot)
{
	if (unlikely(kw->has_return_hooks))
		return dwu_recover_ret_addr(kw->task, (unsigned long *)slot);
	return READ_ONCE_NOCHECK(*(unsigned long *)slot);
}

void dwu_native_unhook_first(struct dwu_kwalk *kw)
{
	struct dwu_frame *first = &kw->walk.at;

	if (kw->task == current)
		first->pc = return_address_at(kw, first->sp - sizeof(long));
}

static enum dwu_end cross_entry(struct dwu_kwalk *kw, struct dwu_frame *caller,
				struct pt_regs **saved)
{
	struct pt_regs *regs = (struct pt_regs *)(kw->walk.at.fp - 1);

	if (!reach(kw, (unsigned long)regs, sizeof(*regs)))
		return DWU_END_BAD_STACK;
	if (READ_ONCE_NOCHECK(regs->cs) & SEGMENT_RPL_MASK)
		return DWU_END_COMPLETE;

	caller->pc = READ_ONCE_NOCHECK(regs->ip);
	caller->sp = READ_ONCE_NOCHECK(regs->sp);
	caller->fp = READ_ONCE_NOCHECK(regs->bp);
	dwu_x86_find_stack(kw, caller->sp);
	caller->exact = !dwu_x86_is_at_probe(&kw->walk, regs);
	*saved = regs;
	return DWU_GOING;
}

enum dwu_end dwu_native_step(struct dwu_kwalk *kw, struct dwu_frame *caller,
			     struct pt_regs **regs)
{
	const struct dwu_frame *at = &kw->walk.at;

	/* A call through a null pointer has pushed only its return address. */
	if (!at->pc && reach(kw, at->sp, sizeof(long))) {
		caller->sp = at->sp + sizeof(long);
		caller->fp = at->fp;
	} else if (at->fp & 1) {
		return cross_entry(kw, caller, regs);
	} else if (reach(kw, at->fp, RECORD_SIZE)) {
		caller->sp = at->fp + RECORD_SIZE;
		caller->fp = READ_ONCE_NOCHECK(*(unsigned long *)at->fp);
	} else {
		return DWU_END_BAD_STACK;
	}
	caller->pc = return_address_at(kw, caller->sp - sizeof(long));
	return DWU_GOING;
}
