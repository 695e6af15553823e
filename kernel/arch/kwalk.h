/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a walk over a kernel stack, which the architecture works on. */
#ifndef DWU_ARCH_KWALK_H
#define DWU_ARCH_KWALK_H

#include <dwu_probed.h>
#include <linux/sched/task_stack.h>

#include "arch_types.h"
#include "compat/compat.h"
#include "core/walk/walk.h"

#define DWU_KWALK_BATCH 32

/**
 * struct dwu_kwalk - a walk over a kernel stack; owned by one context
 * @walk: the portable part
 * @task: whose stack it is
 * @regs: the first frame's registers, or NULL if @saved has them
 * @saved: see @regs
 * @region: the kernel code that a rule was last found in
 * @yielded: an iterator has given out the current frame
 * @has_return_hooks: dwu_task_has_return_hooks() when the walk began
 * @arch: for the fallback
 * @skipped: where unwanted frames go
 */
struct dwu_kwalk {
	struct dwu_walk walk;
	struct task_struct *task;
	struct pt_regs *regs;
	const struct dwu_saved *saved;
	const struct dwu_region *region;
	bool yielded;
	bool has_return_hooks;
	struct dwu_arch_state arch;
	unsigned long skipped[DWU_KWALK_BATCH];
};

static inline struct dwu_kwalk *dwu_kwalk_of(struct dwu_walk *w)
{
	return container_of(w, struct dwu_kwalk, walk);
}

/* Bounds the walk by the task's own stack, if @sp is on it. */
static __always_inline bool dwu_kwalk_try_task_stack(struct dwu_kwalk *kw,
						     unsigned long sp)
{
	unsigned long base = (unsigned long)READ_ONCE(kw->task->stack);

	if (sp - base >= THREAD_SIZE || !base)
		return false;
	kw->walk.stack_first = base;
	kw->walk.stack_last = base + THREAD_SIZE - sizeof(long);
	return true;
}

/* Has a tracer replaced any return address on @task's kernel stack? */
static __always_inline bool
dwu_task_has_return_hooks(const struct task_struct *task)
{
	bool hooked = false;

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	hooked |= dwu_graph_stack_in_use(task);
#endif
#ifdef CONFIG_RETHOOK
	hooked |= !!task->rethooks.first;
#endif
#ifdef DWU_HAVE_KRETPROBE_INSTANCES
	hooked |= !!task->kretprobe_instances.first;
#endif
	return hooked;
}

#endif /* DWU_ARCH_KWALK_H */
