// SPDX-License-Identifier: GPL-2.0
/* The chain, interrupted wherever a timer finds it: prologues, leaves, all. */
#include <linux/perf_event.h>
#include <linux/sort.h>

#include "chain.h"
#include "trace.h"
#include TEST_ARCH_H

/* The bytes at the start of a function that its CFI may leave out. */
#ifndef TEST_BARE_ENTRY
#define TEST_BARE_ENTRY 0
#endif

#define SAMPLES 1500
#define PERIOD_NS 200003
/*
 * An emulator interrupts only between blocks of instructions, unless it counts
 * them. This many places can be had even so.
 */
#define MIN_PLACES 16

/* Which function a sample must show on top of the chain's known frames. */
struct sample {
	unsigned long pc;
	unsigned int level;
};

static struct sample samples[SAMPLES];
static unsigned int nr_samples;
static struct trace live, interrupted;
static const char *problem;
/* Set while the chain runs: an address that every sample has on its stack. */
static unsigned long landmark;

static void leaf(void)
{
	static unsigned long state;

	/* Varies in length, so that the timer cannot fall into step. */
	state = state * 1103515245 + 12345;
	for (unsigned int i = 0; i < (state >> 16 & 7); i++)
		barrier();
}

static bool same_outer_frames(void)
{
	int extra = live.count - interrupted.count;

	for (int i = 0; i < interrupted.count && extra > 0; i++)
		if (live.frames[extra + i].pc != interrupted.frames[i].pc ||
		    interrupted.saved.at[i] != interrupted.frames[i].pc)
			return false;
	return extra > 0;
}

static void *function_at(unsigned int level)
{
	return level < CHAIN_DEPTH ? chain_function(level) : (void *)leaf;
}

static bool is_ahead_of_cfi(const struct dwunwind_frame *frame,
			    unsigned int level)
{
	long offset = frame->pc - (unsigned long)function_at(level);

	return frame->interrupted && offset >= 0 && offset < TEST_BARE_ENTRY;
}

static const char *examine(void)
{
	const struct dwunwind_frame *frames = interrupted.frames;
	int at = trace_find(&interrupted, chain_returns[0]);
	unsigned int level = 0;

	if (!interrupted.complete || !live.complete ||
	    trace_find(&interrupted, landmark) < 0)
		return "the stack is cut";
	if (!same_outer_frames())
		return "the walks disagree";
	/* Between two runs of the chain. */
	if (at < 0)
		return NULL;

	for (;; level++) {
		at--;
		if (frames[at + 1].source != DWUNWIND_DWARF &&
		    !is_ahead_of_cfi(&frames[at], level))
			return "a frame of the chain is not from DWARF";
		if (level == CHAIN_DEPTH || frames[at].interrupted ||
		    frames[at].pc != chain_returns[level + 1])
			break;
	}
	samples[nr_samples++] = (struct sample){ frames[at].pc, level };
	return NULL;
}

static void on_sample(struct perf_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	if (!READ_ONCE(landmark) || problem || nr_samples == SAMPLES)
		return;
	dwunwind_test_take(&interrupted, regs);
	trace_iterate(&live, dwunwind_iter_start(NULL, NULL));
	problem = examine();
}

static noinline void run_until_sampled(void)
{
	unsigned long deadline = jiffies + 25 * HZ;

	WRITE_ONCE(landmark, _RET_IP_);
	while (READ_ONCE(nr_samples) < SAMPLES && !READ_ONCE(problem) &&
	       time_before(jiffies, deadline))
		chain_run(leaf);
	WRITE_ONCE(landmark, 0);
}

static int by_pc(const void *a, const void *b)
{
	const struct sample *x = a, *y = b;

	return (x->pc > y->pc) - (x->pc < y->pc);
}

static void interrupted_everywhere(struct kunit *test)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
	};
	struct perf_event *event;
	unsigned int places = 0;

	nr_samples = 0;
	problem = NULL;
	event = perf_event_create_kernel_counter(&attr, -1, current, on_sample,
						 NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	run_until_sampled();
	perf_event_release_kernel(event);
	if (problem) {
		KUNIT_FAIL(test, "%s", problem);
		trace_show(test, &interrupted);
		trace_show(test, &live);
		return;
	}

	sort(samples, nr_samples, sizeof(*samples), by_pc, NULL);
	for (unsigned int i = 0; i < nr_samples; i++) {
		const struct sample *sample = &samples[i];
		void *function = function_at(sample->level);

		/* Had a frame been lost, this would be its callee. */
		KUNIT_ASSERT_TRUE_MSG(test,
				      is_in_function(sample->pc, function),
				      "%pS in place of %ps", (void *)sample->pc,
				      function);
		places += !i || sample->pc != sample[-1].pc;
	}
	kunit_info(test, "%u samples at %u places\n", nr_samples, places);
	KUNIT_EXPECT_GE(test, places, MIN_PLACES);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(interrupted_everywhere),
	{},
};

static struct kunit_suite suite = {
	.name = "dwunwind_sample",
	.test_cases = cases,
};

kunit_test_suite(suite);
