// SPDX-License-Identifier: GPL-2.0
/* What dwunwind.h promises, in plain task context. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/kasan.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>

#include "chain.h"
#include "trace.h"
#include TEST_ARCH_H

static struct trace trace;
static void *addresses[TRACE_MAX];

static void take_return_addresses(void)
{
	for (unsigned int n = 0; n < TRACE_MAX; n++)
		addresses[n] = dwunwind_return_address(n);
	trace.saved.count = dwunwind_stack_save(trace.saved.at, TRACE_MAX, 0);
}

static void return_address_at_each_depth(struct kunit *test)
{
	chain_run(take_return_addresses);
	for (unsigned int n = 0; n <= CHAIN_DEPTH; n++)
		KUNIT_EXPECT_EQ_MSG(test, (unsigned long)addresses[n],
				    chain_returns[CHAIN_DEPTH - n], "n = %u",
				    n);
	KUNIT_EXPECT_PTR_EQ(test, dwunwind_return_address(0),
			    __builtin_return_address(0));
}

static void return_address_past_the_end(struct kunit *test)
{
	chain_run(take_return_addresses);
	KUNIT_ASSERT_GT(test, trace.saved.count, CHAIN_DEPTH);
	for (unsigned int n = 0; n + 1 < trace.saved.count; n++)
		KUNIT_EXPECT_EQ(test, (unsigned long)addresses[n],
				trace.saved.at[n + 1]);
	for (unsigned int n = trace.saved.count - 1; n < TRACE_MAX; n++)
		KUNIT_EXPECT_NULL(test, addresses[n]);
	KUNIT_EXPECT_NULL(test, dwunwind_return_address(UINT_MAX));
}

static void take(void)
{
	dwunwind_test_take(&trace, NULL);
}

static void whole_stack(struct kunit *test)
{
	chain_run(take);
	expect_chain(test, &trace);
	KUNIT_EXPECT_EQ(test, trace.frames[0].source, DWUNWIND_START);
	KUNIT_EXPECT_TRUE(test, is_in_function(trace.saved.at[0],
					       dwunwind_test_take));
	for (unsigned int i = 1; i < CHAIN_DEPTH; i++)
		KUNIT_EXPECT_GT(test, trace.frames[i].sp,
				trace.frames[i - 1].sp);
}

static unsigned int size, skip;

static void save_part(void)
{
	memset(&trace.saved, 0, sizeof(trace.saved));
	trace.saved.count = dwunwind_stack_save(trace.saved.at, size, skip);
}

static void size_and_skip(struct kunit *test)
{
	for (skip = 1; skip <= CHAIN_DEPTH; skip++) {
		for (size = 0; skip + size <= CHAIN_DEPTH + 2; size++) {
			chain_run(save_part);
			KUNIT_ASSERT_EQ(test, trace.saved.count, size);
			KUNIT_ASSERT_EQ(test, trace.saved.at[size], 0);
			for (unsigned int i = 0; i < size; i++)
				KUNIT_ASSERT_EQ(test, trace.saved.at[i],
						chain_returns[CHAIN_DEPTH + 1 -
							      skip - i]);
		}
	}
	size = TRACE_MAX;
	skip = UINT_MAX;
	chain_run(save_part);
	KUNIT_EXPECT_EQ(test, trace.saved.count, 0);
}

static void sleep_until_stopped(void)
{
	while (!kthread_should_stop())
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
	barrier();
}

static int sleeper(void *unused)
{
	chain_run(sleep_until_stopped);
	return 0;
}

static void sleeping_task(struct kunit *test)
{
	struct task_struct *task = kthread_run(sleeper, NULL, "sleeper");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	get_task_struct(task);
	do {
		msleep(20);
	} while (READ_ONCE(task->__state) != TASK_INTERRUPTIBLE);
	/* Time to leave its CPU. */
	msleep(200);
	trace = (struct trace){ .taken = true, .from_regs = true };
	trace_iterate(&trace, dwunwind_iter_start(task, NULL));
	trace.saved.count =
		dwunwind_stack_save_tsk(task, trace.saved.at, TRACE_MAX, 0);
	kthread_stop(task);
	put_task_struct(task);
	expect_chain(test, &trace);
}

#if defined(CONFIG_KASAN_GENERIC) && defined(CONFIG_PREEMPTION)
#define REDZONE 0xf2

static DECLARE_COMPLETION(spinning);

static void spin_until_stopped(void)
{
	complete(&spinning);
	while (!kthread_should_stop())
		cpu_relax();
	barrier();
}

static int spinner(void *unused)
{
	chain_run(spin_until_stopped);
	return 0;
}

/* A task can run again during its walk, and put a redzone anywhere. */
static void preempted_task_among_redzones(struct kunit *test)
{
	static u8 real[THREAD_SIZE >> KASAN_SHADOW_SCALE_SHIFT];
	struct task_struct *task;
	bool interrupted = false;
	void *shadow;

	KUNIT_ASSERT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	task = kthread_run_on_cpu(spinner, NULL, 0, "spinner/%u");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	shadow = kasan_mem_to_shadow(task_stack_page(task));
	wait_for_completion(&spinning);
	/* Only an interrupt can give us the CPU back. */
	msleep(200);

	preempt_disable();
	__memcpy(real, shadow, sizeof(real));
	__memset(shadow, REDZONE, sizeof(real));
	trace = (struct trace){ .taken = true, .from_regs = true };
	trace_iterate(&trace, dwunwind_iter_start(task, NULL));
	trace.saved.count =
		dwunwind_stack_save_tsk(task, trace.saved.at, TRACE_MAX, 0);
	__memcpy(shadow, real, sizeof(real));
	preempt_enable();
	kthread_stop(task);

	for (unsigned int i = 0; i < trace.count; i++)
		interrupted |= trace.frames[i].interrupted;
	KUNIT_EXPECT_TRUE(test, interrupted);
	expect_chain(test, &trace);
}
#endif

/* The values that the register has in the frames of hold(), inmost first. */
static unsigned long held[2], hold_returns[2];

static __always_inline void hold(unsigned long value, void (*callee)(void))
{
	register unsigned long reg asm(TEST_REG) = value;

	asm volatile("" : "+r"(reg));
	callee();
	asm volatile("" : "+r"(reg));
}

static noinline void read_held(void)
{
	struct dwunwind_iter *iter = dwunwind_iter_start(NULL, NULL);
	struct dwunwind_frame frame;

	hold_returns[0] = _RET_IP_;
	while (dwunwind_iter_next(iter, &frame))
		for (int i = 0; i < ARRAY_SIZE(held); i++)
			if (frame.pc == hold_returns[i])
				dwunwind_iter_reg(iter, TEST_REG_DWARF,
						  &held[i]);
	dwunwind_iter_stop(iter);
}

static noinline void hold_inner(void)
{
	hold_returns[1] = _RET_IP_;
	hold(0x1111, read_held);
}

static void callee_saved_registers(struct kunit *test)
{
	memset(held, 0, sizeof(held));
	hold(0x2222, hold_inner);
	KUNIT_EXPECT_EQ(test, held[0], 0x1111);
	KUNIT_EXPECT_EQ(test, held[1], 0x2222);
}

static void iterators_run_out_and_come_back(struct kunit *test)
{
	struct dwunwind_iter *iters[32];
	struct dwunwind_frame frame;
	unsigned int count = 0;
	unsigned long value;

	while (count < ARRAY_SIZE(iters) &&
	       (iters[count] = dwunwind_iter_start(NULL, NULL)))
		count++;
	for (int i = count - 1; i >= 0; i--)
		dwunwind_iter_stop(iters[i]);
	/* One for each of task, softirq, hardirq and NMI. */
	KUNIT_EXPECT_GE(test, count, 4);
	KUNIT_EXPECT_LT(test, count, ARRAY_SIZE(iters));

	KUNIT_EXPECT_FALSE(test, dwunwind_iter_next(NULL, &frame));
	KUNIT_EXPECT_FALSE(test, dwunwind_iter_reg(NULL, 0, &value));
	KUNIT_EXPECT_FALSE(test, dwunwind_iter_stop(NULL));
	chain_run(take);
	expect_chain(test, &trace);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(return_address_at_each_depth),
	KUNIT_CASE(return_address_past_the_end),
	KUNIT_CASE(whole_stack),
	KUNIT_CASE(size_and_skip),
	KUNIT_CASE(sleeping_task),
#if defined(CONFIG_KASAN_GENERIC) && defined(CONFIG_PREEMPTION)
	KUNIT_CASE(preempted_task_among_redzones),
#endif
	KUNIT_CASE(callee_saved_registers),
	KUNIT_CASE(iterators_run_out_and_come_back),
	{},
};

static struct kunit_suite suite = {
	.name = "dwunwind_api",
	.test_cases = cases,
};

kunit_test_suite(suite);
