/* SPDX-License-Identifier: GPL-2.0 */
/* Reads mapped files, and gives them their tables. */
#ifndef DWU_READ_H
#define DWU_READ_H

#include "ustack/space.h"

/* User memory that the task must touch before a file can be read. */
struct dwu_touch {
	unsigned long addr;
	size_t size;
};

struct dwu_touch dwu_read_files(struct task_struct *task, struct mm_struct *mm,
				const struct dwu_snapshot *snapshot,
				bool may_touch);

#endif /* DWU_READ_H */
