// SPDX-License-Identifier: GPL-2.0
#include "compat/task_work.h"

#include <linux/sched/task.h>

#include "compat/compat.h"

#ifdef MODULE
int dwu_task_work_add(struct task_struct *task, struct callback_head *work)
{
	struct callback_head *first;

	do {
		/* A task sets PF_EXITING before it closes its list. */
		first = smp_load_acquire(&task->task_works);
		if (READ_ONCE(task->flags) & PF_EXITING)
			return -ESRCH;
		work->next = first;
	} while (cmpxchg(&task->task_works, first, work) != first);

	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
	if (task != current)
		kick_process(task);
	return 0;
}

struct callback_head *dwu_task_work_cancel(struct task_struct *task,
					   task_work_func_t func)
{
	struct callback_head **link = &task->task_works, *work;
	unsigned long flags;

	if (!READ_ONCE(*link))
		return NULL;

	/* The task takes this lock too, before it runs and frees its work. */
	raw_spin_lock_irqsave(&task->pi_lock, flags);
	while ((work = READ_ONCE(*link))) {
		if (work->func != func)
			link = &work->next;
		else if (cmpxchg(link, work, work->next) == work)
			break;
	}
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return work;
}
#else
int dwu_task_work_add(struct task_struct *task, struct callback_head *work)
{
	return task_work_add(task, work, TWA_RESUME);
}

struct callback_head *dwu_task_work_cancel(struct task_struct *task,
					   task_work_func_t func)
{
	return task_work_cancel_func(task, func);
}
#endif
