// SPDX-License-Identifier: GPL-2.0
#include "sort.h"

#include "core/table/pairs.h"

static u64 address_of(const void *array, size_t index, size_t size)
{
	return *(const u64 *)((const char *)array + index * size);
}

/* Puts element number @order[i].value at i, with no second array. */
static void rearrange(char *array, size_t size, struct dwu_pairs *order)
{
	char first[size];

	for (u32 start = 0; start < order->count; start++) {
		u32 to = start;

		memcpy(first, array + start * size, size);
		while (order->items[to].value != to) {
			u32 from = order->items[to].value;

			memcpy(array + to * size,
			       from == start ? first : array + from * size,
			       size);
			order->items[to].value = to;
			to = from;
		}
	}
}

/* The core's radix sort does most of it. @order settles what keys cannot. */
void sort_by_address(void *array, size_t count, size_t size,
		     int (*order)(const void *, const void *))
{
	struct dwu_pairs pairs = {};
	u64 low = U64_MAX, high = 0;
	int shift;

	if (count < 2)
		return;
	for (size_t i = 0; i < count; i++) {
		low = min(low, address_of(array, i, size));
		high = max(high, address_of(array, i, size));
	}
	shift = max(fls64(high - low) - 32, 0);
	for (size_t i = 0; i < count; i++)
		if (!dwu_pairs_add(&pairs,
				   (address_of(array, i, size) - low) >> shift,
				   i))
			die("out of memory");
	if (!dwu_pairs_sort(&pairs))
		die("out of memory");

	rearrange(array, size, &pairs);
	for (size_t i = 0, run = 0; i < count; i++) {
		if (i + 1 < count &&
		    pairs.items[i + 1].key == pairs.items[i].key)
			continue;
		if (i > run)
			qsort(array + run * size, i + 1 - run, size, order);
		run = i + 1;
	}
	dwu_pairs_deinit(&pairs);
}
