/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a mapped file, and gives it its table. */
#ifndef DWU_READ_H
#define DWU_READ_H

#include "ustack/file.h"

/* User memory that the task must fault in before a file can be read. */
struct dwu_prefault {
	unsigned long addr;
	size_t size;
};

/**
 * struct dwu_read - a request for a table
 * @mm: the process that needs it, held by mmgrab() at least
 * @addr: where that process has mapped @file
 * @file: held by the caller
 * @user: whose share of the budget the table is
 * @max_size: if not 0, the most CFI to compile now; more is left to another
 * @delay: jiffies to sleep between reading the CFI and compiling it, on a busy CPU
 * @may_wait: wait for mmap_lock, rather than give up
 * @may_prefault: @mm is current's, and it will act on @prefault
 * @size: set to the bytes that were read
 * @prefault: set for %DWU_READ_PREFAULT
 */
struct dwu_read {
	struct mm_struct *mm;
	unsigned long addr;
	struct dwu_file *file;
	u32 user;
	size_t max_size;
	unsigned long delay;
	bool may_wait;
	bool may_prefault;
	size_t size;
	struct dwu_prefault prefault;
};

enum dwu_read_result {
	DWU_READ_DONE, /* the file has its table, or says why not */
	DWU_READ_TOO_LARGE,
	DWU_READ_PREFAULT,
	DWU_READ_NOT_NOW, /* nothing was learnt about the file */
};

enum dwu_read_result dwu_read_table(struct dwu_read *read);
bool dwu_mmap_read_lock(struct mm_struct *mm, bool may_wait);

#endif /* DWU_READ_H */
