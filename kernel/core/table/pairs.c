// SPDX-License-Identifier: GPL-2.0
#include "core/table/pairs.h"

#define RADIX_BITS 8
#define RADIX (1 << RADIX_BITS)

/* Like realloc(): on failure @old stays. */
void *dwu_grow(void *old, size_t old_size, size_t new_size)
{
	void *grown = dwu_alloc(new_size);

	if (grown && old) {
		memcpy(grown, old, old_size);
		dwu_free(old);
	}
	return grown;
}

bool dwu_pairs_reserve(struct dwu_pairs *pairs, u32 capacity)
{
	struct dwu_pair *items = dwu_grow(pairs->items,
					  pairs->count * sizeof(*items),
					  capacity * sizeof(*items));

	if (!items)
		return false;
	pairs->items = items;
	pairs->capacity = capacity;
	return true;
}

static void sort_by_digit(struct dwu_pair *to, const struct dwu_pairs *from,
			  unsigned int shift, u32 *starts)
{
	u32 total = 0;

	memset(starts, 0, RADIX * sizeof(*starts));
	for (u32 i = 0; i < from->count; i++)
		starts[(from->items[i].key >> shift) % RADIX]++;
	for (u32 digit = 0; digit < RADIX; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (u32 i = 0; i < from->count; i++)
		to[starts[(from->items[i].key >> shift) % RADIX]++] =
			from->items[i];
}

/*
 * A radix sort by key, since it is stable and linear whatever the input.
 * sort() is neither, and would take longer than all the rest of a compile.
 */
bool dwu_pairs_sort(struct dwu_pairs *pairs)
{
	struct dwu_pair *spare = dwu_alloc(pairs->count * sizeof(*spare));
	u32 *starts = dwu_alloc(RADIX * sizeof(*starts));
	bool ok = spare && starts;

	/* An even number of passes ends in the array where it began. */
	for (unsigned int shift = 0; ok && shift < 32; shift += RADIX_BITS) {
		sort_by_digit(spare, pairs, shift, starts);
		swap(spare, pairs->items);
	}
	dwu_free(starts);
	dwu_free(spare);
	return ok;
}
