/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes code from the page cache where the task's own memory does not show it: on a
 * page that the task has not touched, and under a uprobe's breakpoint.
 */
#ifndef DWU_FILECODE_H
#define DWU_FILECODE_H

#include <linux/types.h>

size_t dwu_code_from_file(unsigned long addr, u8 *code, size_t done,
			  size_t size);

#endif /* DWU_FILECODE_H */
