// SPDX-License-Identifier: GPL-2.0
/* One live stack, again and again, beside libunwind's fast path. */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <unistd.h>

#include "bench.h"

#define BATCHES 300
#define WALKS_PER_BATCH 500

static noinline unsigned int by_ours(unsigned long *pcs)
{
	static struct sample here;
	unsigned int count;

	asm volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
		     : "=&a"(here.regs[REG_PC]), "=m"(here.regs[REG_SP]),
		       "=m"(here.regs[REG_FP]));
	here.stack = (const u8 *)here.regs[REG_SP];
	here.size = space.stack_end - here.regs[REG_SP];
	count = ours_walk(&here, pcs + 1);
	barrier();
	return count + 1;
}

static noinline unsigned int by_libunwind(unsigned long *pcs)
{
	unsigned int count = unw_backtrace((void **)pcs, MAX_DEPTH);

	barrier();
	return count;
}

static noinline void level0(void)
{
	static unsigned int (*volatile const walkers[])(
		unsigned long *) = { by_ours, by_libunwind };
	unsigned long pcs[2][MAX_DEPTH + 1];
	u64 best[2] = { U64_MAX, U64_MAX };
	unsigned int count[2];

	for (unsigned int i = 0; i < 2 * BATCHES; i++) {
		u64 start = now_ns(CLOCK_THREAD_CPUTIME_ID);

		for (int j = 0; j < WALKS_PER_BATCH; j++)
			count[i % 2] = walkers[i % 2](pcs[i % 2]);
		best[i % 2] = min(best[i % 2],
				  now_ns(CLOCK_THREAD_CPUTIME_ID) - start);
	}

	/* Each begins in its own wrapper. */
	if (count[0] != count[1] || ours_has_fallen_back() ||
	    memcmp(pcs[0] + 1, pcs[1] + 1, (count[0] - 1) * sizeof(long)))
		errx(1, "the walkers disagree on the warm stack");
	printf("{\"frames\": %u, \"ours_ns\": %llu, \"libunwind_ns\": %llu}\n",
	       count[0], best[0] / WALKS_PER_BATCH, best[1] / WALKS_PER_BATCH);
}

/* Distinct functions, with frames of many sizes. */
/* clang-format off */
#define LEVEL(n, callee)                    \
	static noinline void level##n(void) \
	{                                   \
		volatile char frame[8 * n]; \
					    \
		frame[0] = 0;               \
		level##callee();            \
		frame[0]++;                 \
	}

LEVEL(1, 0) LEVEL(2, 1) LEVEL(3, 2) LEVEL(4, 3)
LEVEL(5, 4) LEVEL(6, 5) LEVEL(7, 6) LEVEL(8, 7)
LEVEL(9, 8) LEVEL(10, 9) LEVEL(11, 10) LEVEL(12, 11)
LEVEL(13, 12) LEVEL(14, 13) LEVEL(15, 14) LEVEL(16, 15)
LEVEL(17, 16) LEVEL(18, 17) LEVEL(19, 18) LEVEL(20, 19)
LEVEL(21, 20) LEVEL(22, 21) LEVEL(23, 22) LEVEL(24, 23)
LEVEL(25, 24) LEVEL(26, 25) LEVEL(27, 26) LEVEL(28, 27)
LEVEL(29, 28) LEVEL(30, 29) LEVEL(31, 30) LEVEL(32, 31)
	/* clang-format on */

	int bench_warm(char **args)
{
	space_read(getpid());
	level32();
	return 0;
}
