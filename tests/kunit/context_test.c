// SPDX-License-Identifier: GPL-2.0
/* The chain, as seen from each context that can run on top of it. */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/module.h>

#include "chain.h"
#include "trace.h"
#include TEST_ARCH_H

static struct trace at_init, live, interrupted;
static unsigned long init_return;

static void take_at_init(void)
{
	dwunwind_test_take(&at_init, NULL);
	barrier();
}

/* As a module, this is its init function. */
static int __init walk_early(void)
{
	init_return = _RET_IP_;
	chain_learn();
	chain_run(take_at_init);
	return 0;
}
early_initcall(walk_early);

static void initcall(struct kunit *test)
{
	int caller = trace_find(&at_init, init_return);

	expect_chain(test, &at_init);
	KUNIT_ASSERT_GT(test, caller, 0);
	KUNIT_EXPECT_EQ(test, at_init.frames[caller].source, DWUNWIND_DWARF);
}

static void take_both(struct pt_regs *regs)
{
	if (regs)
		dwunwind_test_take(&interrupted, regs);
	dwunwind_test_take(&live, NULL);
}

static __always_inline void wait_for_trace(void)
{
	/* Pairs with dwunwind_test_take(). */
	for (int i = 0; i < USEC_PER_SEC && !smp_load_acquire(&live.taken); i++)
		udelay(5);
}

/* Stays on one CPU, so that what @leaf sets off lands on top of it. */
static void run_pinned(void (*leaf)(void))
{
	preempt_disable();
	chain_run(leaf);
	preempt_enable();
}

static void in_irq_work(struct irq_work *work)
{
	take_both(NULL);
}

static struct irq_work walk_work = IRQ_WORK_INIT_HARD(in_irq_work);

static void raise_hardirq(void)
{
	irq_work_queue(&walk_work);
	wait_for_trace();
}

static void hardirq(struct kunit *test)
{
	run_pinned(raise_hardirq);
	irq_work_sync(&walk_work);
	KUNIT_EXPECT_TRUE(test, live.context & HARDIRQ_MASK);
	expect_chain(test, &live);
}

static void in_tasklet(struct tasklet_struct *tasklet)
{
	take_both(NULL);
}

static DECLARE_TASKLET(walk_tasklet, in_tasklet);

static void schedule_tasklet(struct irq_work *work)
{
	tasklet_schedule(&walk_tasklet);
}

static struct irq_work tasklet_work = IRQ_WORK_INIT_HARD(schedule_tasklet);

static void raise_softirq_from_irq(void)
{
	irq_work_queue(&tasklet_work);
	wait_for_trace();
}

/* This way into a softirq has a stack switch of its own. */
static void raise_softirq_from_task(void)
{
	local_bh_disable();
	tasklet_schedule(&walk_tasklet);
	local_bh_enable();
	wait_for_trace();
}

static void expect_softirq(struct kunit *test, void (*leaf)(void))
{
	run_pinned(leaf);
	irq_work_sync(&tasklet_work);
	tasklet_kill(&walk_tasklet);
	KUNIT_EXPECT_TRUE(test, live.context & SOFTIRQ_OFFSET);
	expect_chain(test, &live);
}

static void softirq_after_hardirq(struct kunit *test)
{
	expect_softirq(test, raise_softirq_from_irq);
}

static void softirq_from_task(struct kunit *test)
{
	expect_softirq(test, raise_softirq_from_task);
}

#ifdef TEST_HAVE_NMI
/* Both walks have the chain, and the live one passed through the registers. */
static void expect_interruption(struct kunit *test)
{
	const struct dwunwind_frame *crossed;

	expect_chain(test, &live);
	expect_chain(test, &interrupted);
	KUNIT_ASSERT_GT(test, live.count, interrupted.count);
	crossed = &live.frames[live.count - interrupted.count];
	KUNIT_EXPECT_EQ(test, crossed->pc, interrupted.frames[0].pc);
	KUNIT_EXPECT_TRUE(test, crossed->interrupted);
}

static void raise_nmi(void)
{
	test_nmi_send();
	wait_for_trace();
}

static void expect_nmi(struct kunit *test, void (*leaf)(void))
{
	KUNIT_ASSERT_EQ(test, test_nmi_begin(take_both), 0);
	run_pinned(leaf);
	test_nmi_end();
	KUNIT_EXPECT_TRUE(test, live.context & NMI_MASK);
	expect_interruption(test);
}

static void nmi(struct kunit *test)
{
	expect_nmi(test, raise_nmi);
}

static void nmi_from_irq_work(struct irq_work *work)
{
	raise_nmi();
}

static struct irq_work nmi_work = IRQ_WORK_INIT_HARD(nmi_from_irq_work);

static void raise_nmi_in_hardirq(void)
{
	irq_work_queue(&nmi_work);
	wait_for_trace();
}

/* Three stacks deep. */
static void nmi_in_hardirq(struct kunit *test)
{
	expect_nmi(test, raise_nmi_in_hardirq);
	irq_work_sync(&nmi_work);
}

static struct trace outer;

static void raise_nmi_in_walk(void)
{
	struct dwunwind_iter *iter = dwunwind_iter_start(NULL, NULL);

	raise_nmi();
	trace_iterate(&outer, iter);
}

/* Neither walk disturbs the other. */
static void nmi_in_walk(struct kunit *test)
{
	expect_nmi(test, raise_nmi_in_walk);
	KUNIT_EXPECT_TRUE(test, outer.complete);
	KUNIT_EXPECT_EQ(test, trace_find(&outer, chain_returns[0]),
			CHAIN_DEPTH + 1);
}
#endif

static int forget_traces(struct kunit *test)
{
	memset(&live, 0, sizeof(live));
	memset(&interrupted, 0, sizeof(interrupted));
	return 0;
}

static struct kunit_case cases[] = {
	KUNIT_CASE(initcall),
	KUNIT_CASE(hardirq),
	KUNIT_CASE(softirq_after_hardirq),
	KUNIT_CASE(softirq_from_task),
#ifdef TEST_HAVE_NMI
	KUNIT_CASE(nmi),
	KUNIT_CASE(nmi_in_hardirq),
	KUNIT_CASE(nmi_in_walk),
#endif
	{},
};

static struct kunit_suite suite = {
	.name = "dwunwind_context",
	.init = forget_traces,
	.test_cases = cases,
};

kunit_test_suite(suite);
