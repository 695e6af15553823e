/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_ARM64_ARCH_INLINE_H
#define DWU_ARM64_ARCH_INLINE_H

#include "arch/common/kernel.h"
#include "compat/compat.h"

static __always_inline unsigned long dwu_arch_strip(unsigned long ra)
{
	return ptrauth_strip_kernel_insn_pac(ra);
}

static inline void dwu_arch_frame_from_regs(struct dwu_frame *frame,
					    const struct pt_regs *regs)
{
	frame->pc = READ_ONCE_NOCHECK(regs->pc);
	frame->sp = READ_ONCE_NOCHECK(regs->sp);
	frame->fp = READ_ONCE_NOCHECK(regs->regs[29]);
	frame->exact = true;
}

static inline void dwu_arch_frame_from_saved(struct dwu_frame *frame,
					     const struct dwu_saved *saved)
{
	frame->pc = READ_ONCE_NOCHECK(saved->context.pc);
	frame->sp = READ_ONCE_NOCHECK(saved->context.sp);
	frame->fp = READ_ONCE_NOCHECK(saved->context.fp);
	frame->exact = false;
}

static inline const struct dwu_saved *
dwu_arch_task_saved(struct task_struct *task)
{
	return (const struct dwu_saved *)&task->thread.cpu_context;
}

/* perf_arch_fetch_caller_regs() sets no flag, and leaves LR alone. */
static inline bool dwu_arch_regs_are_real(const struct pt_regs *regs)
{
	return regs->pstate != PSR_MODE_EL1h || regs->regs[30];
}

/* Those registers point at the frame record of the function that fetched them. */
static inline bool dwu_arch_fetched_frame(const struct dwu_walk *w,
					  const struct pt_regs *regs,
					  struct dwu_frame *frame)
{
	unsigned long addr = regs->regs[29];
	const unsigned long *record = (const unsigned long *)addr;

	if (addr < w->at.sp || addr >= w->stack_last ||
	    !IS_ALIGNED(addr, sizeof(long)))
		return false;
	*frame = (struct dwu_frame){
		.pc = dwu_arch_strip(READ_ONCE_NOCHECK(record[1])),
		.sp = (unsigned long)(record + 2),
		.fp = READ_ONCE_NOCHECK(record[0]),
		.sp_is_bound = true,
	};
	return frame->pc == regs->pc;
}
#define dwu_arch_fetched_frame dwu_arch_fetched_frame

static inline unsigned long dwu_arch_thread_pointer(struct task_struct *task)
{
	return task == current ? read_sysreg(tpidr_el0) :
				 task->thread.uw.tp_value;
}

#endif /* DWU_ARM64_ARCH_INLINE_H */
