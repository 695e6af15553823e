// SPDX-License-Identifier: GPL-2.0
/* As it loads, has a thread run into the trouble that its parameter names. */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/task.h>

#include "trouble.h"

static char *cause = "";
module_param(cause, charp, 0);

static void *null;
static struct hrtimer timer;
static bool fired;

void trouble_warn(void)
{
	WARN_ON(!READ_ONCE(null));
}

static void trouble_store(void)
{
	*(int *)READ_ONCE(null) = 0;
}

static void trouble_memset(void)
{
	memset(READ_ONCE(null), 0, 64);
	barrier();
}

static void trouble_call(void)
{
	((void (*)(void))READ_ONCE(null))();
	barrier();
}

static enum hrtimer_restart trouble_in_timer(struct hrtimer *unused)
{
	WARN_ON(!READ_ONCE(null));
	WRITE_ONCE(fired, true);
	return HRTIMER_NORESTART;
}

static void trouble_interrupt(void)
{
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	timer.function = trouble_in_timer;
	hrtimer_start(&timer, ms_to_ktime(1), HRTIMER_MODE_REL_HARD);
	while (!READ_ONCE(fired))
		cpu_relax();
}

static noinline void trouble_inner(void (*trouble)(void))
{
	/* Bait for the stack scanner. */
	void *stale[] = { trouble_warn, msleep };

	barrier_data(stale);
	trouble();
	barrier_data(stale);
}

static DECLARE_COMPLETION(started);

static int trouble_thread(void *trouble)
{
	complete(&started);
	trouble_inner(trouble);
	return 0;
}

static int __init trouble_init(void)
{
	static const char *const names[] = { "warn",  "store",	   "memset",
					     "call",  "interrupt", "no_cfi",
					     "hidden" };
	static void *const troubles[] = { trouble_warn,	     trouble_store,
					  trouble_memset,    trouble_call,
					  trouble_interrupt, trouble_no_cfi,
					  trouble_hidden };
	int index = match_string(names, ARRAY_SIZE(names), cause);
	struct task_struct *task;

	if (index < 0)
		return index;
	task = kthread_create(trouble_thread, troubles[index], "trouble");
	if (IS_ERR(task))
		return PTR_ERR(task);
	get_task_struct(task);
	wake_up_process(task);
	wait_for_completion(&started);
	kthread_stop_put(task);
	return 0;
}
module_init(trouble_init);

static void __exit trouble_exit(void)
{
}
module_exit(trouble_exit);

MODULE_DESCRIPTION("Warnings and oopses for dwunwind's tests");
MODULE_LICENSE("GPL");
