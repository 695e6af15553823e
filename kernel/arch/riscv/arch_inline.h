/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_RISCV_ARCH_INLINE_H
#define DWU_RISCV_ARCH_INLINE_H

#include "arch/common/kernel.h"

static __always_inline unsigned long dwu_arch_strip(unsigned long ra)
{
	return ra;
}

static inline void dwu_arch_frame_from_regs(struct dwu_frame *frame,
					    const struct pt_regs *regs)
{
	frame->pc = READ_ONCE_NOCHECK(regs->epc);
	frame->sp = READ_ONCE_NOCHECK(regs->sp);
	frame->fp = READ_ONCE_NOCHECK(regs->s0);
	frame->exact = true;
}

static inline void dwu_arch_frame_from_saved(struct dwu_frame *frame,
					     const struct dwu_saved *saved)
{
	frame->pc = READ_ONCE_NOCHECK(saved->ra);
	frame->sp = READ_ONCE_NOCHECK(saved->sp);
	frame->fp = READ_ONCE_NOCHECK(saved->s[0]);
	frame->exact = false;
}

static inline const struct dwu_saved *
dwu_arch_task_saved(struct task_struct *task)
{
	static_assert(offsetof(struct thread_struct, s) ==
		      offsetof(struct dwu_saved, s));
	return (const struct dwu_saved *)&task->thread;
}

/* perf_arch_fetch_caller_regs() sets no other flag, and leaves LR alone. */
static inline bool dwu_arch_regs_are_real(const struct pt_regs *regs)
{
	return regs->status != SR_PP || regs->ra;
}

static inline unsigned long dwu_arch_thread_pointer(struct task_struct *task)
{
	return task_pt_regs(task)->tp;
}

#endif /* DWU_RISCV_ARCH_INLINE_H */
