/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stock of objects for hooks, which run with preemption off. On PREEMPT_RT
 * neither kmalloc() nor mempool_alloc() may be called there.
 */
#ifndef DWU_RESERVE_H
#define DWU_RESERVE_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

#define DWU_RESERVE_SIZE 128

/* @lock protects @count and @objects, and is taken in hard interrupts. */
struct dwu_reserve {
	size_t object_size;
	raw_spinlock_t lock;
	unsigned int count;
	void *objects[DWU_RESERVE_SIZE];
	struct work_struct refill;
};

void dwu_reserve_init(struct dwu_reserve *reserve, size_t object_size);
void dwu_reserve_deinit(struct dwu_reserve *reserve);
void *dwu_reserve_take(struct dwu_reserve *reserve);
void dwu_reserve_give(struct dwu_reserve *reserve, void *object);

#endif /* DWU_RESERVE_H */
