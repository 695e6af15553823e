// SPDX-License-Identifier: GPL-2.0
#include "ustack/work.h"

#include <linux/delay.h>
#include <linux/hashtable.h>
#include <linux/task_work.h>

#include "ustack/reserve.h"
#include "ustack/track.h"

/* Pages can leave the cache as fast as they are faulted in. */
#define MAX_TOUCHES 64

/* A task always runs its work before it exits, so @task needs no reference. */
struct work {
	struct callback_head head;
	struct hlist_node node;
	struct task_struct *task;
	unsigned int touches;
	bool is_profiler;
};

/* Protects the three below. Taken in hard interrupts, and around pi_lock. */
static DEFINE_RAW_SPINLOCK(lock);
static DEFINE_HASHTABLE(queued, 8);
static unsigned int nr_running;
static bool accepting;

static struct dwu_reserve reserve;

/*
 * task_work_add(TWA_RESUME) and task_work_cancel() are not exported. This is
 * simpler than they are, as @task is current or has yet to run.
 */
static void task_work_push(struct task_struct *task, struct callback_head *head)
{
	head->next = READ_ONCE(task->task_works);
	while (!try_cmpxchg(&task->task_works, &head->next, head))
		;
	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
}

/* Fails if @task has already taken its list to run it. */
static bool task_work_unlink(struct task_struct *task,
			     struct callback_head *head)
{
	struct callback_head **link = &task->task_works, *at;

	raw_spin_lock(&task->pi_lock);
	while ((at = READ_ONCE(*link))) {
		if (at != head)
			link = &at->next;
		else if (cmpxchg(link, head, head->next) == head)
			break;
	}
	raw_spin_unlock(&task->pi_lock);
	return at;
}

static struct work *find_or_queue(struct task_struct *task)
{
	struct work *work;

	hash_for_each_possible(queued, work, node, (unsigned long)task)
		if (work->task == task)
			return work;

	work = accepting ? dwu_reserve_take(&reserve) : NULL;
	if (work) {
		work->task = task;
		init_task_work(&work->head, dwu_task_work_stub);
		hash_add(queued, &work->node, (unsigned long)task);
		task_work_push(task, &work->head);
	}
	return work;
}

static bool queue(struct task_struct *task, bool is_profiler,
		  unsigned int touches)
{
	unsigned long flags;
	struct work *work;

	if (!task->mm || task->flags & (PF_EXITING | PF_KTHREAD))
		return false;

	raw_spin_lock_irqsave(&lock, flags);
	work = find_or_queue(task);
	if (work) {
		work->is_profiler |= is_profiler;
		work->touches = max(work->touches, touches);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	return work;
}

/*
 * @task is current, or its new child. A profiler also waits until the running
 * processes have their tables. If this fails, a later sample asks again.
 */
void dwu_work_queue(struct task_struct *task, bool is_profiler)
{
	queue(task, is_profiler, 0);
}

static struct dwu_touch run(const struct work *work)
{
	struct dwu_touch touch = {};
	struct dwu_snapshot *snapshot;

	if (current->flags & PF_EXITING)
		return touch;

	dwu_track_wait(work->is_profiler);
	snapshot = dwu_space_refresh(current->mm);
	if (!snapshot)
		return touch;
	touch = dwu_read_files(current, current->mm, snapshot,
			       work->touches < MAX_TOUCHES);
	dwu_snapshot_put(snapshot);

	if (touch.size && !queue(current, false, work->touches + 1))
		touch.size = 0;
	return touch;
}

struct dwu_touch dwu_task_work(struct callback_head *head)
{
	struct work *work = container_of(head, struct work, head);
	struct dwu_touch touch;

	raw_spin_lock_irq(&lock);
	hash_del(&work->node);
	nr_running++;
	raw_spin_unlock_irq(&lock);

	touch = run(work);
	dwu_reserve_give(&reserve, work);

	raw_spin_lock_irq(&lock);
	nr_running--;
	raw_spin_unlock_irq(&lock);
	return touch;
}

void dwu_work_start(void)
{
	dwu_reserve_init(&reserve, sizeof(struct work));
	raw_spin_lock_irq(&lock);
	accepting = true;
	raw_spin_unlock_irq(&lock);
}

/* Returns true once no work is left, queued or running. */
static bool cancel_all(void)
{
	HLIST_HEAD(cancelled);
	struct hlist_node *next;
	unsigned int bucket;
	struct work *work;
	bool idle;

	raw_spin_lock_irq(&lock);
	accepting = false;
	hash_for_each_safe(queued, bucket, next, work, node) {
		if (task_work_unlink(work->task, &work->head)) {
			hash_del(&work->node);
			hlist_add_head(&work->node, &cancelled);
		}
	}
	idle = hash_empty(queued) && !nr_running;
	raw_spin_unlock_irq(&lock);

	hlist_for_each_entry_safe(work, next, &cancelled, node)
		kfree(work);
	return idle;
}

/* Spaces are disabled, which tells running work to give up. */
void dwu_work_stop(void)
{
	while (!cancel_all())
		msleep(20);
	/* Let the last callback's last few instructions run. */
	synchronize_rcu_tasks();
	dwu_reserve_deinit(&reserve);
}
