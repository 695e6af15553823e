/* SPDX-License-Identifier: GPL-2.0 */
/* Under QEMU's -icount, the TSC advances by one for each instruction. */
#ifndef METER_H
#define METER_H

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <asm/unwind.h>

#include <dwunwind.h>

#define DEPTH PERF_MAX_STACK_DEPTH
/* The second walk links the cache's entries, and the third is warm. */
#define WALKS 3

#define cost_of(statement)                \
	({                                \
		unsigned long flags;      \
		u64 start, cost;          \
		local_irq_save(flags);    \
		start = rdtsc();          \
		barrier();                \
		statement;                \
		barrier();                \
		cost = rdtsc() - start;   \
		local_irq_restore(flags); \
		cost;                     \
	})

struct stack {
	u64 nr; /* as in struct perf_callchain_entry */
	unsigned long ip[DEPTH];
};

/* The guest has one CPU, and does one measurement at a time. */
static struct stack ours, orc;

static inline bool agree(void)
{
	return ours.nr == orc.nr &&
	       !memcmp(ours.ip, orc.ip, ours.nr * sizeof(*ours.ip));
}

#endif /* METER_H */
