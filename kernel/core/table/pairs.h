/* SPDX-License-Identifier: GPL-2.0 */
/* A growing array of (key, value), for FDEs, rows and rule counts alike. */
#ifndef DWU_PAIRS_H
#define DWU_PAIRS_H

#include "core/base.h"

struct dwu_pair {
	u32 key;
	u32 value;
};

struct dwu_pairs {
	struct dwu_pair *items;
	u32 count;
	u32 capacity;
};

void *dwu_grow(void *old, size_t old_size, size_t new_size);
bool dwu_pairs_reserve(struct dwu_pairs *pairs, u32 capacity);
bool dwu_pairs_sort(struct dwu_pairs *pairs);

static inline bool dwu_pairs_add(struct dwu_pairs *pairs, u32 key, u32 value)
{
	if (unlikely(pairs->count == pairs->capacity) &&
	    !dwu_pairs_reserve(pairs, pairs->count + pairs->count / 2 + 64))
		return false;
	pairs->items[pairs->count++] = (struct dwu_pair){ key, value };
	return true;
}

static inline void dwu_pairs_deinit(struct dwu_pairs *pairs)
{
	dwu_free(pairs->items);
	*pairs = (struct dwu_pairs){};
}

#endif /* DWU_PAIRS_H */
