/* SPDX-License-Identifier: GPL-2.0 */
/* Task work, which the kernel does not export. Not for NMI. */
#ifndef DWU_TASK_WORK_H
#define DWU_TASK_WORK_H

#include <linux/task_work.h>

/* task_work_add(TWA_RESUME). Fails if @task is exiting. */
int dwu_task_work_add(struct task_struct *task, struct callback_head *work);

/* task_work_cancel_func(). Misses work that @task has already taken to run. */
struct callback_head *dwu_task_work_cancel(struct task_struct *task,
					   task_work_func_t func);

#endif /* DWU_TASK_WORK_H */
