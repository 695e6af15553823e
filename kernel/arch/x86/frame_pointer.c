// SPDX-License-Identifier: GPL-2.0
/*
 * Steps by frame pointer, which find what the kernel's own unwinder does. rbp
 * points to a record: the caller's rbp, then the return address. Entry code
 * instead points it one byte into the registers that it has saved.
 */
#include <linux/uaccess.h>
#include <asm/text-patching.h>

#include "arch/x86/native.h"
#include "arch/x86/probe.h"
#include "arch/x86/stack.h"
#include "compat/x86.h"

#define RECORD_SIZE (2 * sizeof(long))
/* The longest of memcpy() and its kind, with room to spare. */
#define MAX_LEAF_SIZE 1024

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

/*
 * A kretprobe's trampoline saves registers whose PC is the trampoline itself.
 * It stands for the return address that the tracer replaced, just below SP.
 */
static void unhook_trampoline(struct dwu_kwalk *kw, struct dwu_frame *frame)
{
	unsigned long slot = frame->sp - sizeof(long), real;

	if (slot < kw->walk.stack_first || slot > kw->walk.stack_last ||
	    READ_ONCE_NOCHECK(*(unsigned long *)slot) != frame->pc)
		return;
	real = return_address_at(kw, slot);
	if (real && real != frame->pc) {
		frame->pc = real;
		frame->exact = false;
	}
}

static enum dwu_end cross_entry(struct dwu_kwalk *kw, struct dwu_frame *caller,
				struct pt_regs **saved)
{
	struct pt_regs *regs = (struct pt_regs *)(kw->walk.at.fp - 1);

	if (!reach(kw, (unsigned long)regs, sizeof(*regs)))
		return DWU_END_BAD_STACK;
	if (READ_ONCE_NOCHECK(*(unsigned long *)&regs->cs) & SEGMENT_RPL_MASK)
		return DWU_END_COMPLETE;

	caller->pc = READ_ONCE_NOCHECK(regs->ip);
	caller->sp = READ_ONCE_NOCHECK(regs->sp);
	caller->fp = READ_ONCE_NOCHECK(regs->bp);
	dwu_x86_find_stack(kw, caller->sp);
	caller->exact = !dwu_x86_is_at_probe(&kw->walk, regs);
	if (unlikely(kw->has_return_hooks))
		unhook_trampoline(kw, caller);
	*saved = regs;
	return DWU_GOING;
}

/*
 * Has the interrupted code pushed nothing since it was called? Then rbp is
 * still its caller's. That is so after a call through a null pointer, and in
 * assembly such as memcpy(), where the word at SP follows a call to this code.
 */
static bool is_frameless(struct dwu_kwalk *kw)
{
	const struct dwu_frame *at = &kw->walk.at;
	unsigned long ra;
	struct {
		u8 opcode;
		s32 distance;
	} __packed call;

	if (!at->exact || at->sp < kw->walk.stack_first ||
	    at->sp > kw->walk.stack_last)
		return false;
	if (!at->pc)
		return true;
	/* With no table, stacks stay exactly as the kernel would give them. */
	if (dwu_cached_kind(kw->walk.rule) != DWU_RULE_NO_CFI)
		return false;

	ra = READ_ONCE_NOCHECK(*(unsigned long *)at->sp);
	return dwu_kernel_text_address(ra) &&
	       !copy_from_kernel_nofault(&call, (void *)ra - sizeof(call),
					 sizeof(call)) &&
	       call.opcode == CALL_INSN_OPCODE &&
	       at->pc - (ra + call.distance) < MAX_LEAF_SIZE;
}

enum dwu_end dwu_native_step(struct dwu_kwalk *kw, struct dwu_frame *caller,
			     struct pt_regs **regs)
{
	const struct dwu_frame *at = &kw->walk.at;

	if (is_frameless(kw)) {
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
