// SPDX-License-Identifier: GPL-2.0
#include "ustack/reserve.h"

#include <linux/percpu.h>
#include <linux/workqueue.h>

#include "ustack/gfp.h"

#define STOCK_SIZE 64

/* @lock protects @count and @objects, and is taken in hard interrupts. */
struct stock {
	raw_spinlock_t lock;
	unsigned int count;
	void *objects[STOCK_SIZE];
	struct work_struct refill;
};

static DEFINE_PER_CPU(struct stock, stocks);
static size_t size;

/* Returns an object for kfree() or dwu_reserve_give(), or NULL. Not for NMI. */
void *dwu_reserve_take(void)
{
	struct stock *stock = raw_cpu_ptr(&stocks);
	void *object = NULL;
	unsigned long flags;
	bool low;

	raw_spin_lock_irqsave(&stock->lock, flags);
	if (stock->count)
		swap(object, stock->objects[--stock->count]);
	low = stock->count < STOCK_SIZE / 2;
	raw_spin_unlock_irqrestore(&stock->lock, flags);

	if (low)
		queue_work(system_highpri_wq, &stock->refill);
	return object;
}

static void give(struct stock *stock, void *object)
{
	raw_spin_lock_irq(&stock->lock);
	if (stock->count < STOCK_SIZE)
		swap(object, stock->objects[stock->count++]);
	raw_spin_unlock_irq(&stock->lock);
	kfree(object);
}

/* For preemptible context only. */
void dwu_reserve_give(void *object)
{
	give(raw_cpu_ptr(&stocks), object);
}

static void refill(struct work_struct *work)
{
	struct stock *stock = container_of(work, struct stock, refill);

	while (READ_ONCE(stock->count) < STOCK_SIZE) {
		void *object = kmalloc(size, DWU_GFP);

		if (!object)
			return;
		give(stock, object);
	}
}

/* Cannot fail: the next taker has a stock refilled if it is short. */
void dwu_reserve_start(size_t object_size)
{
	unsigned int cpu;

	size = object_size;
	for_each_possible_cpu(cpu) {
		struct stock *stock = per_cpu_ptr(&stocks, cpu);

		raw_spin_lock_init(&stock->lock);
		INIT_WORK(&stock->refill, refill);
		if (cpu_online(cpu))
			refill(&stock->refill);
	}
}

void dwu_reserve_stop(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct stock *stock = per_cpu_ptr(&stocks, cpu);

		cancel_work_sync(&stock->refill);
		while (stock->count) {
			kfree(stock->objects[--stock->count]);
			stock->objects[stock->count] = NULL;
		}
	}
}
