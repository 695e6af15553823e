// SPDX-License-Identifier: GPL-2.0
/* The kernel's own interfaces that we serve on SuperH, and its odd frames. */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/perf_event.h>
#include <linux/stacktrace.h>

#include "../chain.h"
#include "../trace.h"

#define SAMPLES 2000
#define PERIOD_NS 50021

static struct addresses found;

/* @found has the whole chain, from the leaf's return address at @first. */
static void expect_chain_at(struct kunit *test, unsigned int first)
{
	KUNIT_ASSERT_GT(test, found.count, first + CHAIN_DEPTH);
	for (unsigned int n = 0; n <= CHAIN_DEPTH; n++)
		KUNIT_ASSERT_EQ_MSG(test, found.at[first + n],
				    chain_returns[CHAIN_DEPTH - n], "n = %u",
				    n);
}

static void take_return_addresses(void)
{
	for (found.count = 0; found.count < TRACE_MAX; found.count++)
		found.at[found.count] =
			(unsigned long)return_address(found.count);
}

static void kernel_return_address(struct kunit *test)
{
	chain_run(take_return_addresses);
	expect_chain_at(test, 0);
	KUNIT_EXPECT_EQ(test, found.at[TRACE_MAX - 1], 0);
}

static void save_own(void)
{
	found.count = stack_trace_save(found.at, TRACE_MAX, 0);
}

static void save_own_as_task(void)
{
	found.count = stack_trace_save_tsk(current, found.at, TRACE_MAX, 0);
}

/* The chain has stale return addresses, which a scan would add. */
static void own_stack_trace(struct kunit *test)
{
	chain_run(save_own);
	KUNIT_EXPECT_TRUE(test, is_in_function(found.at[0], save_own));
	expect_chain_at(test, 1);

	chain_run(save_own_as_task);
	KUNIT_EXPECT_TRUE(test, is_in_function(found.at[0], save_own_as_task));
	expect_chain_at(test, 1);
}

static void sleep_until_stopped(void)
{
	while (!kthread_should_stop())
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
}

static int sleeper(void *unused)
{
	chain_run(sleep_until_stopped);
	return 0;
}

static void sleepers_stack_trace(struct kunit *test)
{
	struct task_struct *task = kthread_run(sleeper, NULL, "sleeper");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	do {
		msleep(20);
	} while (READ_ONCE(task->__state) != TASK_INTERRUPTIBLE);
	found.count = stack_trace_save_tsk(task, found.at, TRACE_MAX, 0);
	kthread_stop(task);
	KUNIT_EXPECT_TRUE(test,
			  is_in_function(found.at[0], sleep_until_stopped));
	expect_chain_at(test, 1);
}

static struct trace trace;
static unsigned long landmark;
static unsigned int nr_samples, nr_wanted;
static bool failed, (*is_wanted)(void);

/* A sample is whole, and only the function on top may lack CFI. */
static void on_sample(struct perf_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	int at;

	if (!READ_ONCE(landmark) || failed)
		return;
	trace_iterate(&trace, dwunwind_iter_start(NULL, regs));
	at = trace_find(&trace, landmark);
	failed = !trace.complete || at < 0;
	for (; at > 1; at--)
		failed |= trace.frames[at].source != DWUNWIND_DWARF;
	nr_wanted += is_wanted();
	nr_samples++;
}

static noinline void repeat(void (*work)(unsigned int round))
{
	unsigned long deadline = jiffies + 10 * HZ;
	unsigned int round = 0;

	WRITE_ONCE(landmark, _RET_IP_);
	while (READ_ONCE(nr_samples) < SAMPLES && !READ_ONCE(failed) &&
	       time_before(jiffies, deadline))
		work(round++);
	WRITE_ONCE(landmark, 0);
}

/* All samples of @work must be right, and some of the kind that is @wanted. */
static void sample(struct kunit *test, void (*work)(unsigned int round),
		   bool (*wanted)(void))
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
	};
	struct perf_event *event;

	nr_samples = 0;
	nr_wanted = 0;
	failed = false;
	is_wanted = wanted;
	event = perf_event_create_kernel_counter(&attr, -1, current, on_sample,
						 NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	repeat(work);
	perf_event_release_kernel(event);

	kunit_info(test, "%u of %u samples\n", nr_wanted, nr_samples);
	KUNIT_EXPECT_FALSE(test, failed);
	KUNIT_EXPECT_GT(test, nr_wanted, 0);
	if (failed)
		trace_show(test, &trace);
}

static char from[PAGE_SIZE] __aligned(32), to[PAGE_SIZE] __aligned(32);

/* The long copies push registers. */
static void call_assembly(unsigned int round)
{
	memset(from, round, 200 + round % 64);
	memcpy(to, from + round % 4, 1024 + round % 64);
	if (round % 4 == 0)
		copy_page(to, from);
}

static bool is_in_assembly(void)
{
	return trace.frames[1].source == DWUNWIND_FALLBACK;
}

static void assembly_without_cfi(struct kunit *test)
{
	sample(test, call_assembly, is_in_assembly);
}

static noinline __noclone void callee(unsigned int round)
{
	/* Varies in length, so that the timer cannot fall into step. */
	for (unsigned int i = hash_32(round, 2); i; i--)
		barrier();
}

/* It must keep @round in a register, whose pop then fills the jump's slot. */
static noinline void call_then_jump(unsigned int round)
{
	void (*function)(unsigned int round) = callee;

	OPTIMIZER_HIDE_VAR(function);
	function(round);
	callee(round);
}

static bool is_at_jump_that_pops(void)
{
	const u16 *insn = (u16 *)trace.frames[0].pc;

	/* jmp @Rm, then mov.l @r15+,Rn */
	return (insn[0] & 0xf0ff) == 0x402b && (insn[1] & 0xf0ff) == 0x60f6;
}

static void tail_call_with_pop_in_slot(struct kunit *test)
{
	sample(test, call_then_jump, is_at_jump_that_pops);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(kernel_return_address),
	KUNIT_CASE(own_stack_trace),
	KUNIT_CASE(sleepers_stack_trace),
	KUNIT_CASE(assembly_without_cfi),
	KUNIT_CASE(tail_call_with_pop_in_slot),
	{},
};

static struct kunit_suite suite = {
	.name = "dwunwind_sh",
	.test_cases = cases,
};

kunit_test_suite(suite);
