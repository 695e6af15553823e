/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The objects that a walk needs. mempool_alloc() takes a lock, which an NMI
 * must not, so each CPU checks a set out of the pools before it starts: one
 * for each walk that can be nested in another.
 */
#ifndef DWU_PERCPU_H
#define DWU_PERCPU_H

#include <linux/percpu.h>

#include "core/walk/walk.h"

/* Task, softirq, hardirq and NMI; and two walks inside an iteration. */
#define DWU_MAX_NESTING 6

enum dwu_side {
	DWU_KERNEL,
	DWU_USER,
	DWU_NR_SIDES
};

/**
 * struct dwu_walk_type - the object that one side's walks use
 * @name: of its slab cache
 * @size: its size. It begins with a &struct dwu_walk, and the rest is zeroed.
 * @abi: for &struct dwu_walk
 * @ops: likewise
 * @other_source: likewise
 * @read_code: optional; for the &struct dwu_text of a reader, with the walk as
 *	its context
 */
struct dwu_walk_type {
	const char *name;
	unsigned int size;
	const struct dwu_abi *abi;
	const struct dwu_walk_ops *ops;
	enum dwu_source other_source;
	unsigned int (*read_code)(void *walk, unsigned long addr, void *buffer,
				  unsigned int size);
};

/*
 * Set up before its CPU starts, and torn down after it has stopped. Otherwise
 * only that CPU writes to it, with preemption off. Each side's last walk is
 * NULL.
 */
struct dwu_cpu {
	unsigned int depth;
	struct dwu_walk *walks[DWU_NR_SIDES][DWU_MAX_NESTING + 1];
	struct dwu_cache *cache;
};

DECLARE_PER_CPU(struct dwu_cpu, dwu_cpus);

int dwu_percpu_init(const struct dwu_walk_type *kernel,
		    const struct dwu_walk_type *user);
void dwu_percpu_exit(void);
struct dwu_store *dwu_shared_store(void);
void dwu_counts_add(struct dwu_counts *sum, const struct dwu_counts *counts);
void dwu_counts_sum(enum dwu_side side, struct dwu_counts *sum);

/*
 * Returns NULL if there is none to be had. Otherwise preemption is off until
 * dwu_walk_put(), which also makes the walk an RCU reader.
 */
static __always_inline struct dwu_walk *dwu_walk_get(enum dwu_side side)
{
	struct dwu_walk *w;
	struct dwu_cpu *cpu;

	preempt_disable_notrace();
	cpu = raw_cpu_ptr(&dwu_cpus);
	w = cpu->walks[side][cpu->depth];
	if (unlikely(!w)) {
		preempt_enable_notrace();
		return NULL;
	}
	/* Whatever interrupts this leaves the depth as it found it. */
	cpu->depth++;
	barrier();
	return w;
}

static __always_inline void dwu_walk_put_uncounted(void)
{
	barrier();
	raw_cpu_dec(dwu_cpus.depth);
	preempt_enable_notrace();
}

static __always_inline void dwu_walk_put(struct dwu_walk *w)
{
	dwu_count_end(w);
	dwu_walk_put_uncounted();
}

#endif /* DWU_PERCPU_H */
