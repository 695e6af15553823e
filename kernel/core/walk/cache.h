/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rule cache: address -> whole plain rule, with no pointer into any
 * table. A key is the address plus a random salt that stands for one state of
 * one address space, so a new salt empties the cache for that space.
 *
 * A cache belongs to one CPU. Only the outermost walk on that CPU fills it;
 * walks that interrupt it only read, and never see half an entry.
 */
#ifndef DWU_CACHE_H
#define DWU_CACHE_H

#include "core/table/table.h"

/* Together 64 KiB, which is as far as a link reaches. */
#define DWU_CACHE_ENTRIES 3840
#define DWU_CACHE_EXACT 256
#define DWU_CACHE_BUCKETS 4096

/**
 * struct dwu_cached_rule - a cached rule
 * @key: see above
 * @cfa_offset: for a plain rule
 * @ra_offset: as in &struct dwu_rule
 * @fp_offset: likewise, but with %DWU_FROM_FP if the rule is not plain, so that
 *	one test keeps the commonest rules from all others
 * @link: the byte offset of the caller's entry, last time. It is only a hint,
 *	which any walk may change. It lets the CPU fetch the next rule before
 *	the return address has arrived from the stack.
 */
struct dwu_cached_rule {
	u64 key;
	u16 cfa_offset;
	s16 ra_offset;
	s16 fp_offset;
	u16 link;
};

/* In a cached rule's fp_offset, on 64-bit machines: check its guard before use. */
#define DWU_GUARDED 4

/**
 * struct dwu_guard - tells whether generated code is still what a rule was read from
 * @hash: of the code; see dwu_code_hash(). In a cache, the key is mixed in too.
 * @sp_insn: from @start to the instruction on which the rule most depends
 * @start: from the PC to the first instruction for which the rule holds
 * @sp_slot: if not 0, the caller's SP is saved this many words from the CFA
 */
struct dwu_guard {
	u32 hash;
	s16 sp_insn;
	s8 start;
	s8 sp_slot;
};

/*
 * Return addresses go in @entries, each new one in the place of the oldest. So the
 * frames of a stack mostly lie side by side, and share the CPU's cache lines.
 * @buckets leads there from a hash of the key, by byte offsets.
 *
 * Exact PCs are kept apart: the same address has another rule there, and most
 * sampled PCs never come again, so they would push out the return addresses that do.
 *
 * @guards has one for each rule of both kinds, and @repeats counts the samples
 * at each exact PC. Only user walks use those two.
 */
struct dwu_cache {
	struct dwu_cached_rule entries[DWU_CACHE_ENTRIES];
	struct dwu_cached_rule exact[DWU_CACHE_EXACT];
	struct dwu_guard guards[DWU_CACHE_ENTRIES + DWU_CACHE_EXACT];
	u8 repeats[DWU_CACHE_EXACT];
	u16 buckets[2 * DWU_CACHE_BUCKETS];
	u16 oldest;
};

static __always_inline struct dwu_cached_rule *
dwu_cache_at(struct dwu_cache *cache, u16 offset)
{
	return (struct dwu_cached_rule *)((u8 *)cache + offset);
}

static __always_inline struct dwu_guard *
dwu_cache_guard(struct dwu_cache *cache, const struct dwu_cached_rule *cached)
{
	return cache->guards + ((u8 *)cached - (u8 *)cache) / sizeof(*cached);
}

/* Takes the aligned word that holds a guard's start, and the word at its @sp_insn. */
static __always_inline u32 dwu_code_hash(u64 at_start, u64 at_sp_insn)
{
	u64 sum = at_start + 2 * at_sp_insn;

	return sum + (sum >> 32);
}

/* Any rule that the hot loop can follow counts as plain here. */
static inline enum dwu_kind
dwu_cached_kind(const struct dwu_cached_rule *cached)
{
	return cached->ra_offset == -1 ? cached->fp_offset >> 1 :
					 DWU_RULE_PLAIN;
}

static __always_inline void dwu_cached_set(struct dwu_cached_rule *cached,
					   const struct dwu_rule *rule)
{
	cached->cfa_offset = rule->cfa_offset;
	cached->ra_offset = rule->ra_offset;
	/* Only a plain rule's ra_offset is even. */
	cached->fp_offset = rule->fp_offset | (rule->ra_offset & DWU_FROM_FP);
}

/* Fibonacci hashing, scaled to a number below @limit. */
static __always_inline size_t dwu_cache_hash(u64 key, u32 limit)
{
	return (u64)((u32)key * 0x61c88647) * limit >> 32;
}

/* Returns the offsets of the two entries where @key may be, the newer first. */
static __always_inline u16 *dwu_cache_bucket(struct dwu_cache *cache, u64 key)
{
	/* As in dwu_count_frames(), an array's index would have UBSAN make a call. */
	return cache->buckets + 2 * dwu_cache_hash(key, DWU_CACHE_BUCKETS);
}

static __always_inline struct dwu_cached_rule *
dwu_cache_get(struct dwu_cache *cache, u64 key)
{
	const u16 *bucket = dwu_cache_bucket(cache, key);
	struct dwu_cached_rule *cached = dwu_cache_at(cache, bucket[0]);

	if (cached->key == key)
		return cached;
	cached = dwu_cache_at(cache, bucket[1]);
	return cached->key == key ? cached : NULL;
}

static __always_inline struct dwu_cached_rule *
dwu_cache_put(struct dwu_cache *cache, u64 key, const struct dwu_rule *rule)
{
	u16 *bucket = dwu_cache_bucket(cache, key), offset = cache->oldest;
	struct dwu_cached_rule *cached = dwu_cache_at(cache, offset);
	u16 next = offset + sizeof(*cached);

	if (next == sizeof(cache->entries))
		next = 0;
	cache->oldest = next;
	cached->key = 0;
	barrier();
	dwu_cached_set(cached, rule);
	cached->link = next;
	barrier();
	cached->key = key;
	bucket[1] = bucket[0];
	bucket[0] = offset;
	return cached;
}

static __always_inline struct dwu_cached_rule *
dwu_cache_get_exact(struct dwu_cache *cache, u64 key)
{
	struct dwu_cached_rule *cached =
		&cache->exact[dwu_cache_hash(key, DWU_CACHE_EXACT)];

	return cached->key == key ? cached : NULL;
}

static __always_inline struct dwu_cached_rule *
dwu_cache_put_exact(struct dwu_cache *cache, u64 key,
		    const struct dwu_rule *rule)
{
	struct dwu_cached_rule *cached =
		&cache->exact[dwu_cache_hash(key, DWU_CACHE_EXACT)];

	cached->key = 0;
	barrier();
	dwu_cached_set(cached, rule);
	*(cache->repeats + (cached - cache->exact)) = 0;
	barrier();
	cached->key = key;
	return cached;
}

#endif /* DWU_CACHE_H */
