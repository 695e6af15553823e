/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_SH_ARCH_INLINE_H
#define DWU_SH_ARCH_INLINE_H

#include "arch/kwalk.h"
#include "core/source/dwarf/compile.h"

/* The first and the last routine of arch/sh/kernel/cpu/sh3/entry.S */
extern const char tlb_miss_load[], exception_none[];

static inline void dwu_arch_frame_from_regs(struct dwu_frame *frame,
					    const struct pt_regs *regs)
{
	frame->pc = regs->pc;
	frame->sp = regs->regs[15];
	frame->fp = regs->regs[14];
	frame->exact = true;
}

static __always_inline void
dwu_arch_frame_from_saved(struct dwu_frame *frame,
			  const struct dwu_saved *saved)
{
	frame->pc = READ_ONCE(saved->pr);
	frame->sp = (unsigned long)(saved + 1);
	frame->fp = READ_ONCE(saved->r14_to_r8[0]);
	frame->exact = false;
}

static inline const struct dwu_saved *
dwu_arch_task_saved(struct task_struct *task)
{
	return (const struct dwu_saved *)READ_ONCE(task->thread.sp);
}

static __always_inline void dwu_arch_begin(struct dwu_kwalk *kw)
{
	struct dwu_walk *w = &kw->walk;

	/* switch_to() is inline, so the PR that it saves is a stale one. */
	if (kw->task != current)
		w->at.pc = READ_ONCE(kw->task->thread.pc);
	if (unlikely(!dwu_kwalk_try_task_stack(kw, w->at.sp))) {
		w->stack_first = ULONG_MAX;
		w->stack_last = 0;
	}
}

/* Also where the idle task would return to init text that is freed. */
static inline bool dwu_arch_is_outermost(struct dwu_kwalk *kw)
{
	const struct dwu_walk *w = &kw->walk;

	return w->at.sp >= w->stack_first &&
	       w->at.sp >= (unsigned long)task_pt_regs(kw->task);
}

static __always_inline unsigned long dwu_arch_strip(unsigned long ra)
{
	return ra;
}

/* See perf_arch_fetch_caller_regs() in the patch. */
static inline bool dwu_arch_regs_are_real(const struct pt_regs *regs)
{
	return regs->pr;
}

static inline bool dwu_arch_is_fetched_frame(const struct dwu_walk *w,
					     const struct pt_regs *regs)
{
	return w->at.sp > regs->regs[15];
}

static inline unsigned long dwu_arch_thread_pointer(struct task_struct *task)
{
	return task_pt_regs(task)->gbr;
}

#endif /* DWU_SH_ARCH_INLINE_H */
