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

static noinline int measure(void)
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
	if (count[0] != count[1] || ours_last_walk()->nr_fallback ||
	    memcmp(pcs[0] + 1, pcs[1] + 1, (count[0] - 1) * sizeof(long)))
		errx(1, "the walkers disagree on the warm stack");
	printf("{\"frames\": %u, \"ours_ns\": %llu, \"libunwind_ns\": %llu}\n",
	       count[0], best[0] / WALKS_PER_BATCH, best[1] / WALKS_PER_BATCH);
	return 0;
}

/* Distinct functions, with frames of many sizes. */
#define LEVEL(name, callee)                               \
	static noinline int name(void)                    \
	{                                                 \
		volatile char frame[8 * __COUNTER__ + 1]; \
                                                          \
		frame[0] = 0;                             \
		return callee() + frame[0];               \
	}
/* clang-format off */
#define LEVELS_2(name, callee) LEVEL(name##a, callee) LEVEL(name, name##a)
#define LEVELS_4(name, callee) LEVELS_2(name##b, callee) LEVELS_2(name, name##b)
#define LEVELS_8(name, callee) LEVELS_4(name##c, callee) LEVELS_4(name, name##c)

LEVELS_8(first, measure)
LEVELS_8(second, first)
LEVELS_8(third, second)
LEVELS_8(fourth, third)
/* clang-format on */

int bench_warm(char **args)
{
	space_read(getpid());
	return fourth();
}
