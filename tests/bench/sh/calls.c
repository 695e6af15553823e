// SPDX-License-Identifier: GPL-2.0
#include <linux/irqflags.h>
#include <linux/ktime.h>

#include "bench.h"

static noinline void run_here(struct run *run)
{
	u64 start;

	/* Warms the caches of both, and the TLB. */
	run->function(run->depth);
	local_irq_disable();
	start = ktime_get_ns();
	for (unsigned int i = 0; i < run->rounds; i++)
		run->result = run->function(run->depth);
	run->ns = ktime_get_ns() - start;
	local_irq_enable();
}

/* Three call sites in turn, so that a frame too many or too few shows. */
noinline void run_below(unsigned int levels, struct run *run)
{
	if (!levels) {
		run_here(run);
	} else if (levels % 4 == 1) {
		run_below(levels - 1, run);
		asm volatile("! one");
	} else if (levels % 4 == 2) {
		run_below(levels - 1, run);
		asm volatile("! two");
	} else {
		run_below(levels - 1, run);
		asm volatile("! three");
	}
	barrier();
}
