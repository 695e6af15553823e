// SPDX-License-Identifier: GPL-2.0
#include "sort.h"

#include "core/table/pairs.h"

static u64 address_of(const void *array, size_t index, size_t size)
{
	return *(const u64 *)((const char *)array + index * size);
}

/* The core's radix sort does most of it. @order settles what keys cannot. */
void sort_by_address(void *array, size_t count, size_t size,
		     int (*order)(const void *, const void *))
{
	struct dwu_pairs pairs = {};
	u64 low = U64_MAX, high = 0;
	char *from, *to = array;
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

	from = memcpy(must(reallocarray(NULL, count, size)), array,
		      count * size);
	for (size_t i = 0, run = 0; i < count; i++) {
		memcpy(to + i * size, from + pairs.items[i].value * size, size);
		if (i + 1 < count &&
		    pairs.items[i + 1].key == pairs.items[i].key)
			continue;
		if (i > run)
			qsort(to + run * size, i + 1 - run, size, order);
		run = i + 1;
	}
	free(from);
	dwu_pairs_deinit(&pairs);
}
