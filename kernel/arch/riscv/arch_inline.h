/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_RISCV_ARCH_INLINE_H
#define DWU_RISCV_ARCH_INLINE_H

#include <linux/ftrace.h>
#include <linux/mm.h>
#include <asm/asm-offsets.h>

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

/* Every task's tables map the kernel too. */
static inline pgd_t *dwu_arch_kernel_pgd(void)
{
	return pfn_to_virt(csr_read(CSR_SATP) & SATP_PPN);
}

static inline bool dwu_arch_may_be_code(unsigned long pc)
{
	return pc >= VMALLOC_START;
}

static inline bool dwu_arch_is_kernel_code(unsigned long entry)
{
	return (entry & (_PAGE_PRESENT | _PAGE_EXEC | _PAGE_USER)) ==
	       (_PAGE_PRESENT | _PAGE_EXEC);
}

#ifdef HAVE_FUNCTION_GRAPH_FP_TEST
#define dwu_arch_graph_entry_is_for(entry, frame) ((entry)->fp == (frame)->fp)
#else
/* Its @retp is where ftrace's trampoline saved LR, below the caller's SP. */
#define dwu_arch_graph_entry_is_for(entry, frame) \
	((unsigned long)(entry)->retp ==          \
	 (frame)->sp - FREGS_SIZE_ON_STACK + FREGS_RA)
#endif

#endif /* DWU_RISCV_ARCH_INLINE_H */
