/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The objects that a walk needs. mempool_alloc() takes a lock, which an NMI
 * must not, so each CPU checks a set out of the pools before it starts: one
 * for each walk that can be nested in another.
 */
#ifndef DWU_PERCPU_H
#define DWU_PERCPU_H

#include <linux/percpu.h>
#include <linux/sched/task_stack.h>

#include "arch_types.h"
#include "core/walk/walk.h"

/* Task, softirq, hardirq and NMI; and two walks inside an iteration. */
#define DWU_MAX_NESTING 6

struct dwu_counts {
	unsigned long dwarf;
	unsigned long fallback;
	unsigned long misses;
	unsigned long ends[DWU_NR_ENDS];
};

struct dwu_stats {
	struct dwu_counts kernel;
	struct dwu_counts user;
};

/**
 * struct dwu_walker - a walk and its surroundings; owned by one context
 * @walk: the portable part
 * @task: whose stack it is
 * @regs: the first frame's registers, or NULL if @saved has them
 * @saved: see @regs
 * @region: the kernel code that a rule was last found in
 * @snapshot: for a user walk, the task's code
 * @mapping: the part of it that a rule was last found in
 * @user_mask: clears the bits that no user address has
 * @stats: this walker's own, so that counting needs no atomics
 * @yielded: an iterator has given out the current frame
 * @has_return_hooks: for a kernel walk, dwu_task_has_return_hooks() when it began
 * @arch: for the fallback
 * @skipped: where unwanted frames go
 */
struct dwu_walker {
	struct dwu_walk walk;
	struct task_struct *task;
	struct pt_regs *regs;
	const struct dwu_saved *saved;
	const struct dwu_region *region;
	const struct dwu_snapshot *snapshot;
	const struct dwu_mapping *mapping;
	unsigned long user_mask;
	struct dwu_stats *stats;
	bool yielded;
	bool has_return_hooks;
	struct dwu_arch_state arch;
	unsigned long skipped[32];
};

/*
 * Set up before its CPU starts, and torn down after it has stopped. Otherwise
 * only that CPU writes to it, with preemption off. The last walker is NULL.
 */
struct dwu_cpu {
	unsigned int depth;
	struct dwu_walker *walkers[DWU_MAX_NESTING + 1];
	struct dwu_cache *cache;
	struct dwu_stats stats[DWU_MAX_NESTING];
};

DECLARE_PER_CPU(struct dwu_cpu, dwu_cpus);

int dwu_walkers_init(void);
void dwu_walkers_exit(void);
void dwu_stats_sum(struct dwu_stats *sum);

/*
 * Returns NULL if there is none to be had. Otherwise preemption is off until
 * dwu_walker_put(), which also makes the walk an RCU reader.
 */
static __always_inline struct dwu_walker *dwu_walker_get(void)
{
	struct dwu_walker *walker;
	struct dwu_cpu *cpu;

	preempt_disable_notrace();
	cpu = raw_cpu_ptr(&dwu_cpus);
	walker = cpu->walkers[cpu->depth];
	if (unlikely(!walker)) {
		preempt_enable_notrace();
		return NULL;
	}
	/* Whatever interrupts this leaves the depth as it found it. */
	cpu->depth++;
	barrier();
	return walker;
}

static __always_inline void dwu_walker_put(struct dwu_walker *walker,
					   struct dwu_counts *counts)
{
	const struct dwu_walk *w = &walker->walk;

	counts->dwarf += w->nr_dwarf;
	counts->fallback += w->nr_fallback;
	counts->misses += w->nr_misses;
	counts->ends[w->end ?: DWU_END_DEPTH_LIMIT]++;
	barrier();
	raw_cpu_dec(dwu_cpus.depth);
	preempt_enable_notrace();
}

static inline struct dwu_walker *dwu_walker_of(struct dwu_walk *w)
{
	return container_of(w, struct dwu_walker, walk);
}

/* Bounds the walk by the task's own stack, if @sp is on it. */
static __always_inline bool dwu_walker_try_task_stack(struct dwu_walker *walker,
						      unsigned long sp)
{
	unsigned long base = (unsigned long)READ_ONCE(walker->task->stack);

	if (sp - base >= THREAD_SIZE || !base)
		return false;
	walker->walk.stack_first = base;
	walker->walk.stack_last = base + THREAD_SIZE - sizeof(long);
	return true;
}

/* Has a tracer replaced any return address on @task's kernel stack? */
static __always_inline bool
dwu_task_has_return_hooks(const struct task_struct *task)
{
	bool has_return_hooks = false;

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	diverted |= task->ret_stack && task->curr_ret_depth >= 0;
#endif
#ifdef CONFIG_RETHOOK
	diverted |= !!task->rethooks.first;
#endif
#ifdef CONFIG_KRETPROBES
	diverted |= !!task->kretprobe_instances.first;
#endif
	return diverted;
}

#endif /* DWU_PERCPU_H */
