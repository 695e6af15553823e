/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each CPU's stock of small objects for hooks, which run with preemption off.
 * On PREEMPT_RT neither kmalloc() nor mempool_alloc() may be called there.
 */
#ifndef DWU_RESERVE_H
#define DWU_RESERVE_H

#include <linux/types.h>

void dwu_reserve_start(size_t object_size);
void dwu_reserve_stop(void);
void *dwu_reserve_take(void);
void dwu_reserve_give(void *object);

#endif /* DWU_RESERVE_H */
