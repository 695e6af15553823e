// SPDX-License-Identifier: GPL-2.0
#include "ustack/work.h"

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "compat/unexported.h"
#include "ustack/reserve.h"

/* Work that is queued or running. Only the sum over all CPUs has a meaning. */
static DEFINE_PER_CPU(long, nr_pending);

/*
 * Has @task call @func, once however often this is called meanwhile. @func ends
 * with dwu_work_done(). Not for NMI, nor under the scheduler's locks.
 */
bool dwu_work_queue(struct task_struct *task, task_work_func_t func,
		    bool may_wait)
{
	struct callback_head *head;
	struct dwu_work *work;

	if (!dwu_is_user_thread(task) || task->flags & PF_EXITING)
		return false;

	head = dwu_task_work_cancel(task, func);
	if (head) {
		work = container_of(head, struct dwu_work, head);
	} else {
		work = dwu_reserve_take();
		if (!work)
			return false;
		*work = (struct dwu_work){ .head.func = func };
		this_cpu_inc(nr_pending);
	}
	work->may_wait |= may_wait;
	if (!dwu_task_work_add(task, &work->head))
		return true;

	/* On PREEMPT_RT, kfree() may not be called here. */
	kfree_rcu(work, head);
	this_cpu_dec(nr_pending);
	return false;
}

void dwu_work_done(struct dwu_work *work)
{
	dwu_reserve_give(work);
	/* Whoever sees the count fall also sees the end of the work. */
	smp_mb();
	this_cpu_dec(nr_pending);
}

/* Takes @func off the lists of tasks that have not yet begun to run it. */
void dwu_work_cancel(task_work_func_t func)
{
	struct task_struct *process, *task;
	struct callback_head *head;

	rcu_read_lock();
	for_each_process(process)
		dwu_for_each_thread_rcu(process, task)
			while ((head = dwu_task_work_cancel(task, func)))
				dwu_work_done(container_of(
					head, struct dwu_work, head));
	rcu_read_unlock();
}

/* Right only once nothing calls dwu_work_queue(), so that counts only fall. */
bool dwu_work_is_pending(void)
{
	unsigned int cpu;
	long sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(nr_pending, cpu));
	return sum;
}
