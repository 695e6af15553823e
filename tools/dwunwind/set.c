// SPDX-License-Identifier: GPL-2.0
#include "set.h"

void set_grow(struct set *set, void **items, size_t key_size, size_t size)
{
	u32 mask;

	if (set->nr_slots > U32_MAX / 2)
		die("too many different stacks");
	set->nr_slots = 2 * set->nr_slots ?: 16;
	mask = set->nr_slots - 1;
	/* The items say where each belongs, so old and new slots never coexist. */
	free(set->slots);
	*items = must(reallocarray(*items, set_capacity(set), size));
	set->slots = xcalloc(set->nr_slots, sizeof(*set->slots));
	if (!set->end)
		memset(*items, 0, ++set->end * size);
	for (u32 id = 1; id < set->end; id++) {
		u32 slot = hash_bytes(*items + id * size, key_size);

		while (set->slots[slot & mask])
			slot++;
		set->slots[slot & mask] = id;
	}
}
