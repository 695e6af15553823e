/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOL_SORT_H
#define TOOL_SORT_H

#include "util.h"

/*
 * As qsort(), for elements that start with a u64 address, by which @order
 * compares first. For a kernel's symbols it is several times faster.
 */
void sort_by_address(void *array, size_t count, size_t size,
		     int (*order)(const void *, const void *));

#endif /* TOOL_SORT_H */
