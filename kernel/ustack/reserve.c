// SPDX-License-Identifier: GPL-2.0
#include "ustack/reserve.h"

#include <linux/slab.h>

/* Returns a zeroed object for kfree() or dwu_reserve_give(), or NULL. */
void *dwu_reserve_take(struct dwu_reserve *reserve)
{
	void *object = NULL;
	unsigned long flags;
	bool low;

	raw_spin_lock_irqsave(&reserve->lock, flags);
	if (reserve->count)
		swap(object, reserve->objects[--reserve->count]);
	low = reserve->count < DWU_RESERVE_SIZE / 2;
	raw_spin_unlock_irqrestore(&reserve->lock, flags);

	if (low)
		queue_work(system_highpri_wq, &reserve->refill);
	return object ? memset(object, 0, reserve->object_size) : NULL;
}

/* For preemptible context only. */
void dwu_reserve_give(struct dwu_reserve *reserve, void *object)
{
	raw_spin_lock_irq(&reserve->lock);
	if (reserve->count < DWU_RESERVE_SIZE)
		swap(object, reserve->objects[reserve->count++]);
	raw_spin_unlock_irq(&reserve->lock);
	kfree(object);
}

static void refill(struct work_struct *work)
{
	struct dwu_reserve *reserve =
		container_of(work, struct dwu_reserve, refill);

	while (READ_ONCE(reserve->count) < DWU_RESERVE_SIZE) {
		void *object = kmalloc(reserve->object_size,
				       GFP_KERNEL | __GFP_NOWARN);

		if (!object)
			return;
		dwu_reserve_give(reserve, object);
	}
}

/* Cannot fail: a stock that runs short is refilled by its next taker. */
void dwu_reserve_init(struct dwu_reserve *reserve, size_t object_size)
{
	reserve->object_size = object_size;
	raw_spin_lock_init(&reserve->lock);
	INIT_WORK(&reserve->refill, refill);
	refill(&reserve->refill);
}

void dwu_reserve_deinit(struct dwu_reserve *reserve)
{
	cancel_work_sync(&reserve->refill);
	while (reserve->count) {
		kfree(reserve->objects[--reserve->count]);
		reserve->objects[reserve->count] = NULL;
	}
}
