/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Has a task bring its own snapshot and tables up to date before it returns to
 * user mode. So the tables are there before the code runs, and the time and
 * memory are spent by the process that needs them.
 */
#ifndef DWU_WORK_H
#define DWU_WORK_H

#include "ustack/read.h"

void dwu_work_start(void);
void dwu_work_stop(void);
void dwu_work_queue(struct task_struct *task, bool is_profiler);

/*
 * The callback is this stub in arch/<name>/stubs.S. It calls dwu_task_work(),
 * and then jumps to fault_in_readable() with the result. A task that stalls on
 * a file there has no frame in this module, and so does not hold up rmmod.
 */
void dwu_task_work_stub(struct callback_head *head);
__visible struct dwu_touch dwu_task_work(struct callback_head *head);

#endif /* DWU_WORK_H */
