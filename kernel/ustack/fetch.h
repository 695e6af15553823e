/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads from the page cache; and from local file systems, by kernel workers.
 * Whoever wants that data can give up on a disk that has stalled, and their
 * cgroup is charged for nothing.
 */
#ifndef DWU_FETCH_H
#define DWU_FETCH_H

#include <linux/fs.h>

/* In jiffies, how long a reader waits for a file that gives nothing. */
#define DWU_PATIENCE HZ

bool dwu_is_remote(const struct file *file);
bool dwu_has_plain_pages(const struct file *file);
size_t dwu_copy_cached(const struct file *file, loff_t offset, void *buffer,
		       size_t size);

ssize_t dwu_fetch(struct file *file, loff_t offset, void *buffer, size_t size,
		  long *patience);
int dwu_fetch_start(void);
void dwu_fetch_stop(void);

#endif /* DWU_FETCH_H */
