/* SPDX-License-Identifier: GPL-2.0 */
/* The stacks of arm64 and RISC-V that belong to a CPU, and not to a task. */
#ifndef DWU_COMPAT_IRQ_STACK_H
#define DWU_COMPAT_IRQ_STACK_H

#include <linux/mm.h>
#include <asm/stacktrace.h>
#ifdef CONFIG_RISCV
#include <asm/irq_stack.h>
#endif

#ifndef CONFIG_VMAP_STACK
#error "dwunwind needs CONFIG_VMAP_STACK to find the bounds of the IRQ stack"
#endif

/*
 * Finds the stack of this CPU that has @addr in it, or at its top.
 *
 * irq_stack_ptr is not exported. But an interrupt stays on that stack once it
 * is there, so a walk that has to cross it also runs on it. Like a task's, it
 * is aligned to its size. Of the overflow stack, one page is all that is sure.
 */
static inline bool dwu_find_cpu_stack(unsigned long addr, unsigned long *first,
				      unsigned long *size)
{
	unsigned long sp = current_stack_pointer;

#if !defined(MODULE) && (defined(CONFIG_ARM64) || defined(CONFIG_IRQ_STACKS))
	*first = (unsigned long)raw_cpu_read(irq_stack_ptr);
	*size = IRQ_STACK_SIZE;
	if (*first && addr - *first <= *size)
		return true;
#endif
	*size = sp - VMALLOC_START < VMALLOC_END - VMALLOC_START ? THREAD_SIZE :
								   PAGE_SIZE;
	*first = sp & ~(*size - 1);
	return addr - *first <= *size;
}

#endif /* DWU_COMPAT_IRQ_STACK_H */
