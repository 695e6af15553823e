/* SPDX-License-Identifier: GPL-2.0 */
/* The hash of dict.h and set.h */
#ifndef TOOL_HASH_H
#define TOOL_HASH_H

#include "util.h"

/* Keys come from untrusted files, which must not be able to plan collisions. */
extern u64 hash_seed;

static inline u64 hash_mix(u64 hash, u64 word)
{
	unsigned __int128 product =
		(unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15;

	return product ^ product >> 64;
}

static __always_inline u64 hash_bytes(const void *key, size_t size)
{
	u64 hash = hash_seed + size, word;
	const u8 *bytes = key;

	for (; size >= sizeof(word); size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash_mix(hash, word);
		bytes += sizeof(word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *bytes++;
	return hash_mix(hash, word);
}

#endif /* TOOL_HASH_H */
