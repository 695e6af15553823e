/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rule cache: return address -> whole plain rule, with no pointer into any
 * table. A key is the address plus a random salt that stands for one state of
 * one address space, so a new salt empties the cache for that space.
 *
 * A cache belongs to one CPU. Only the outermost walk on that CPU fills it;
 * walks that interrupt it only read, and never see half an entry.
 */
#ifndef DWU_CACHE_H
#define DWU_CACHE_H

#include "core/table/table.h"

#define DWU_CACHE_ENTRIES 4096

/**
 * struct dwu_entry - a cached rule
 * @key: see above
 * @cfa_offset: for a plain rule
 * @ra_offset: as in &struct dwu_rule
 * @fp_offset: likewise, but with %DWU_FROM_FP if the rule is not plain, so that
 *	one test keeps the commonest rules from all others
 * @link: the byte offset of the caller's entry, last time. It is only a hint,
 *	which any walk may change. It lets the CPU fetch the next rule before
 *	the return address has arrived from the stack.
 */
struct dwu_entry {
	u64 key;
	/* clang-format off */
	struct_group(value,
		u16 cfa_offset;
		s16 ra_offset;
		s16 fp_offset;
		u16 link;
	);
	/* clang-format on */
};

struct dwu_cache {
	struct dwu_entry entries[DWU_CACHE_ENTRIES];
};

static inline enum dwu_kind dwu_entry_kind(const struct dwu_entry *entry)
{
	return entry->ra_offset == -1 ? entry->fp_offset >> 1 : DWU_RULE_PLAIN;
}

static __always_inline void dwu_entry_set(struct dwu_entry *entry,
					  const struct dwu_rule *rule)
{
	entry->cfa_offset = rule->cfa_offset;
	entry->ra_offset = rule->ra_offset;
	/* Of all offsets, only -1 is odd. */
	entry->fp_offset = rule->fp_offset | (rule->ra_offset & DWU_FROM_FP);
}

/* Returns the first of the two entries where @key may be. */
static __always_inline struct dwu_entry *dwu_cache_set(struct dwu_cache *cache,
						       u64 key)
{
	u32 hash = (u32)key * 0x61c88647 / (U32_MAX / DWU_CACHE_ENTRIES + 1);

	return &cache->entries[hash & ~1];
}

static __always_inline struct dwu_entry *dwu_cache_get(struct dwu_cache *cache,
						       u64 key)
{
	struct dwu_entry *set = dwu_cache_set(cache, key);

	if (set[0].key == key)
		return &set[0];
	return set[1].key == key ? &set[1] : NULL;
}

static __always_inline struct dwu_entry *
dwu_cache_put(struct dwu_cache *cache, u64 key, const struct dwu_rule *rule)
{
	struct dwu_entry *set = dwu_cache_set(cache, key);
	struct dwu_entry older = set[0];

	set[0].key = 0;
	set[1].key = 0;
	barrier();
	dwu_entry_set(&set[0], rule);
	memcpy(&set[1].value, &older.value, sizeof(older.value));
	barrier();
	set[0].key = key;
	set[1].key = older.key;
	return &set[0];
}

#endif /* DWU_CACHE_H */
