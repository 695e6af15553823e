// SPDX-License-Identifier: GPL-2.0
/* Has a thread on CPU 1 exit while CPU 0 is in the middle of its stack. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/task.h>

#include <dwunwind.h>

static int sleep_once(void *unused)
{
	schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
	return 0;
}

static int __init undertaker_init(void)
{
	struct task_struct *task = kthread_create(sleep_once, NULL, "mortal");
	struct dwunwind_frame frame;
	struct dwunwind_iter *iter;
	bool kept;

	if (IS_ERR(task))
		return PTR_ERR(task);
	get_task_struct(task);
	kthread_bind(task, 1);
	wake_up_process(task);
	do {
		msleep(50);
	} while (task_state_to_char(task) != 'I' || READ_ONCE(task->on_cpu));

	iter = dwunwind_iter_start(task, NULL);
	wake_up_process(task);
	while (!READ_ONCE(task->exit_state) || READ_ONCE(task->on_cpu))
		cpu_relax();
	/* The scheduler lets go of the stack a moment later. */
	while (refcount_read(&task->stack_refcount) > 1)
		cpu_relax();
	mdelay(300);
	kept = READ_ONCE(task->stack);
	while (kept && dwunwind_iter_next(iter, &frame))
		;
	dwunwind_iter_stop(iter);

	pr_info("stack during the walk: %d; after it: %d\n", kept,
		!!READ_ONCE(task->stack));
	put_task_struct(task);
	return 0;
}
module_init(undertaker_init);

static void __exit undertaker_exit(void)
{
}
module_exit(undertaker_exit);

MODULE_DESCRIPTION("Walks the stack of a thread while that exits");
MODULE_LICENSE("GPL");
