/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_X86_ARCH_INLINE_H
#define DWU_X86_ARCH_INLINE_H

#include "arch/kwalk.h"
#include "arch/x86/native.h"
#include "arch/x86/probe.h"
#include "arch/x86/stack.h"
#include "core/source/dwarf/compile.h"

static inline void dwu_arch_frame_from_regs(struct dwu_frame *frame,
					    const struct pt_regs *regs)
{
	frame->pc = regs->ip;
	frame->sp = regs->sp;
	frame->fp = regs->bp;
	frame->exact = true;
}

static inline void dwu_arch_frame_from_saved(struct dwu_frame *frame,
					     const struct dwu_saved *saved)
{
	frame->pc = READ_ONCE_NOCHECK(saved->frame.ret_addr);
	frame->sp = (unsigned long)(saved + 1);
	frame->fp = READ_ONCE_NOCHECK(saved->frame.bp);
	frame->exact = false;
}

static inline const struct dwu_saved *
dwu_arch_task_saved(struct task_struct *task)
{
	return (const struct dwu_saved *)READ_ONCE(task->thread.sp);
}

static __always_inline void dwu_arch_begin(struct dwu_kwalk *kw)
{
	struct pt_regs *regs = kw->regs;

	kw->arch.native.started = false;
	kw->arch.native.regs = regs;
	dwu_x86_find_stack(kw, kw->walk.at.sp);
	if (regs)
		kw->walk.at.exact = !dwu_x86_is_at_probe(&kw->walk, regs);
	else if (unlikely(kw->has_return_hooks))
		dwu_native_unhook_first(kw);
}

/* Entry code, or the start of a kernel thread. */
static __always_inline bool dwu_arch_is_outermost(struct dwu_kwalk *kw)
{
	const struct dwu_walk *w = &kw->walk;
	unsigned long top = w->stack_last + sizeof(long);

	return kw->arch.on_task_stack &&
	       w->at.sp >= top - TOP_OF_KERNEL_STACK_PADDING -
				   sizeof(struct pt_regs);
}

static __always_inline unsigned long dwu_arch_strip(unsigned long ra)
{
	return ra;
}

static inline bool dwu_arch_regs_are_real(const struct pt_regs *regs)
{
	return regs->flags & X86_EFLAGS_FIXED;
}

static inline bool dwu_arch_is_fetched_frame(const struct dwu_walk *w,
					     const struct pt_regs *regs)
{
	return w->at.sp > regs->sp && regs->sp >= w->stack_first;
}

static inline unsigned long dwu_arch_thread_pointer(struct task_struct *task)
{
	return task->thread.fsbase;
}

#endif /* DWU_X86_ARCH_INLINE_H */
