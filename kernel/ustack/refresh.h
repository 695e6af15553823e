/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A refresh brings a process's map up to date, and gets the tables that it
 * lacks. The task that maps code does this itself, before it returns to user
 * mode. So small files have their tables before their code runs.
 */
#ifndef DWU_REFRESH_H
#define DWU_REFRESH_H

#include "ustack/read.h"
#include "ustack/work.h"

void dwu_refresh_map(struct task_struct *task);
void dwu_refresh_small_tables(struct task_struct *task);
void dwu_refresh_large_tables(struct task_struct *task);

/*
 * The task work is this stub in arch/<name>/stubs.S. It calls dwu_task_work(),
 * and then jumps to fault_in_readable() with the result. A task that stalls on
 * a file there has no frame in this module, and so does not hold up rmmod.
 */
void dwu_task_work_stub(struct callback_head *head);
__visible struct dwu_prefault dwu_task_work(struct callback_head *head);

static inline bool dwu_refresh_queue(struct task_struct *task, bool may_wait)
{
	return dwu_work_queue(task, dwu_task_work_stub, may_wait);
}

#endif /* DWU_REFRESH_H */
