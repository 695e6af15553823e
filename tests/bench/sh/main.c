// SPDX-License-Identifier: GPL-2.0
/* Logs the cost of return_address(), ours and the peer's. It cannot unload. */
#include <linux/ftrace.h>
#include <linux/module.h>

#include "bench.h"

#define LEVELS 16
#define ROUNDS 100
/* The peer's depths count two frames of its own. */
#define PEER_FRAMES 2

MARK_CFI(bench_cfi_end);

static struct run measure(return_address_t *function, unsigned int depth)
{
	struct run run = { function, depth, ROUNDS };

	run_below(LEVELS, &run);
	return run;
}

static int compare(unsigned int depth)
{
	struct run ours = measure(return_address, depth);
	struct run theirs = measure(peer_return_address, depth);
	void *same = measure(peer_return_address, depth + PEER_FRAMES).result;

	if (!same || same != ours.result) {
		pr_err("depth %u: %pS against %pS\n", depth, ours.result, same);
		return -EDOM;
	}
	pr_info("depth %u: ours %llu theirs %llu\n", depth,
		div_u64(ours.ns, ROUNDS), div_u64(theirs.ns, ROUNDS));
	return 0;
}

static int __init bench_init(void)
{
	return peer_init() ?: compare(1) ?: compare(8);
}
module_init(bench_init);

MODULE_DESCRIPTION("dwunwind beside SuperH's DWARF unwinder");
MODULE_LICENSE("GPL");
