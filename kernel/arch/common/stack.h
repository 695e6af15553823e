/* SPDX-License-Identifier: GPL-2.0 */
/* The stacks that a walk may read: its task's, and this CPU's. */
#ifndef DWU_LINK_STACK_H
#define DWU_LINK_STACK_H

#include "arch/kwalk.h"
#include "compat/irq_stack.h"

/* Bounds the walk by the stack that @sp is on, or else by none. */
static __always_inline void dwu_link_find_stack(struct dwu_kwalk *kw,
						unsigned long sp)
{
	struct dwu_walk *w = &kw->walk;
	unsigned long first, size;
	bool found;

	if (likely(dwu_kwalk_try_task_stack(kw, sp)))
		return;
	found = kw->task == current && dwu_find_cpu_stack(sp, &first, &size);
	w->stack_first = found ? first : ULONG_MAX;
	w->stack_last = found ? first + size - sizeof(long) : 0;
}

/* Is this object on any of them? It leaves the walk's bounds alone. */
static inline bool dwu_link_is_on_stack(struct dwu_kwalk *kw,
					unsigned long addr, size_t size)
{
	unsigned long first = (unsigned long)READ_ONCE(kw->task->stack);
	unsigned long room;

	if (!IS_ALIGNED(addr, sizeof(long)))
		return false;
	if (first && addr - first <= THREAD_SIZE - size)
		return true;
	return kw->task == current && dwu_find_cpu_stack(addr, &first, &room) &&
	       addr - first <= room - size;
}

#endif /* DWU_LINK_STACK_H */
