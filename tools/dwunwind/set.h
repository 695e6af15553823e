/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers distinct items from 1 up, and keeps them in one array. That takes a
 * third of the memory of a dict, which counts where there are millions.
 */
#ifndef TOOL_SET_H
#define TOOL_SET_H

#include "hash.h"

/* A zeroed one is empty. Item 0 is zeroed, and stands for none. */
#define SET_OF(type)              \
	struct {                  \
		type *at;         \
		struct set index; \
	}

/* @end is one more than the highest number, or 0. */
struct set {
	u32 *slots;
	u32 nr_slots;
	u32 end;
};

/*
 * Returns the number of the item that equals @item up to its member @last,
 * and adds @item if there is none. That moves the others. The key must have no
 * padding.
 */
#define set_get(set, last, item)                                \
	set_get_sized(&(set)->index, (void **)&(set)->at, item, \
		      offsetof(typeof(*(set)->at), last) +      \
			      sizeof((set)->at->last),          \
		      sizeof(*(set)->at))

#define set_for_each(id, set) for (u32 id = 1; id < (set)->index.end; id++)

/* Keeps the items, but no more can be looked up. */
#define set_freeze(set) (free((set)->index.slots), (set)->index.slots = NULL)
#define set_clear(set)                              \
	(free((set)->index.slots), free((set)->at), \
	 memset(set, 0, sizeof(*(set))))

void set_grow(struct set *set, void **items, size_t key_size, size_t size);

/* Fuller than this, searches get long. */
static inline u32 set_capacity(const struct set *set)
{
	return set->nr_slots / 4 * 3;
}

static __always_inline u32 set_get_sized(struct set *set, void **items,
					 const void *item, size_t key_size,
					 size_t size)
{
	u32 slot, id;

	if (unlikely(set->end == set_capacity(set)))
		set_grow(set, items, key_size, size);
	for (slot = hash_bytes(item, key_size);; slot++) {
		slot &= set->nr_slots - 1;
		id = set->slots[slot];
		if (!id)
			break;
		if (!memcmp(*items + id * size, item, key_size))
			return id;
	}
	memcpy(*items + set->end * size, item, size);
	set->slots[slot] = set->end;
	return set->end++;
}

#endif /* TOOL_SET_H */
