/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work that a task does before it returns to user mode. It is counted, so that
 * the module can wait for all of it before it goes.
 */
#ifndef DWU_WORK_H
#define DWU_WORK_H

#include "compat/compat.h"
#include "compat/task_work.h"

/**
 * struct dwu_work - one piece of work; owned by its task once it is queued
 * @head: in the task's list
 * @may_wait: the task asked for it in a system call, and may wait for mmap_lock
 * @rounds: the times that it has queued itself again
 */
struct dwu_work {
	struct callback_head head;
	bool may_wait;
	unsigned int rounds;
};

/* The workers of io_uring and vhost have an mm, but never run in user mode. */
static inline bool dwu_is_user_thread(const struct task_struct *task)
{
	return READ_ONCE(task->mm) &&
	       !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));
}

bool dwu_work_queue(struct task_struct *task, task_work_func_t func,
		    bool may_wait);
void dwu_work_done(struct dwu_work *work);
void dwu_work_cancel(task_work_func_t func);
bool dwu_work_is_pending(void);

#endif /* DWU_WORK_H */
