/* SPDX-License-Identifier: GPL-2.0 */
/* ptrace's access check, through a file of procfs that makes it on each read. */
#ifndef DWU_PTRACE_H
#define DWU_PTRACE_H

#include <linux/fs.h>

/*
 * Returns a reference to the thread whose /proc/.../personality is @file, or an
 * error pointer. It may be another thread, which has taken over the ID, until
 * dwu_may_trace() has succeeded.
 */
struct task_struct *dwu_get_proc_task(struct file *file);

/* May current attach to that thread? This overwrites the byte at @scratch. */
int dwu_may_trace(struct file *file, char __user *scratch);

#endif /* DWU_PTRACE_H */
