// SPDX-License-Identifier: GPL-2.0
#include "core/walk/store.h"

#define GOLDEN 0x61c8864680b583ebULL
#define SMALLEST_PAGE 4096

union contents {
	struct dwu_stored_rule stored;
	u64 words[ARRAY_SIZE(((struct dwu_store_entry *)0)->words)];
};

#define LAST_WORD (sizeof(union contents) / sizeof(u64) - 1)

static bool covers(const struct dwu_stored_rule *stored, u8 place)
{
	return place >= stored->first && place <= stored->last;
}

/* Keys that are close must differ in many bits, or half an entry could match. */
static u64 scramble(u64 key, bool exact)
{
	return (exact ? ~(key / DWU_STORE_BLOCK) : key) * GOLDEN;
}

static struct dwu_store_entry *bucket_of(struct dwu_walk *w, u64 scrambled)
{
	return w->store->entries[scrambled >> (64 - DWU_STORE_BITS)];
}

/* Copies @entry, and returns its scrambled key. */
static __always_inline u64 load(const struct dwu_store_entry *entry,
				union contents *to)
{
	u64 key = READ_ONCE(entry->check);

	for (unsigned int i = 0; i < ARRAY_SIZE(to->words); i++) {
		to->words[i] = READ_ONCE(entry->words[i]);
		key ^= to->words[i];
	}
	return key;
}

static bool hash_code(struct dwu_walk *w, unsigned long start, s16 sp_insn,
		      u32 *hash)
{
	unsigned long at_start, at_sp_insn;

	if (!dwu_read_word(w, start & -sizeof(long), &at_start) ||
	    !dwu_read_word(w, start + sp_insn, &at_sp_insn))
		return false;
	*hash = dwu_code_hash(at_start, at_sp_insn);
	return true;
}

/* Gets what is stored for @frame, unless its code has been rewritten since. */
bool dwu_store_get(struct dwu_walk *w, const struct dwu_frame *frame,
		   struct dwu_code_key key, struct dwu_stored_rule *stored)
{
	u64 scrambled = scramble(key.value, frame->exact);
	const struct dwu_store_entry *bucket = bucket_of(w, scrambled);
	u8 place = key.value % DWU_STORE_BLOCK;
	union contents found;
	u32 hash;

	for (unsigned int i = 0; i < DWU_STORE_WAYS; i++) {
		/* The last word has the range, which rules most entries out. */
		found.words[LAST_WORD] = READ_ONCE(bucket[i].words[LAST_WORD]);
		if (!covers(&found.stored, place) ||
		    load(&bucket[i], &found) != scrambled ||
		    !covers(&found.stored, place))
			continue;
		*stored = found.stored;
		return key.in_file ||
		       (hash_code(w, frame->pc - place + stored->first,
				  stored->sp_insn, &hash) &&
			hash == stored->hash);
	}
	return false;
}

/* Replaces whatever @stored overlaps; failing that, an empty entry, or any. */
static void insert(struct dwu_walk *w, u64 scrambled,
		   const struct dwu_stored_rule *stored)
{
	struct dwu_store_entry *bucket = bucket_of(w, scrambled), *entry = NULL;
	union contents old, new = { *stored };

	for (unsigned int i = 0; i < DWU_STORE_WAYS; i++) {
		if (load(&bucket[i], &old) == scrambled &&
		    old.stored.first <= stored->last &&
		    old.stored.last >= stored->first)
			WRITE_ONCE(bucket[i].check, 0);
		if (!entry && !READ_ONCE(bucket[i].check))
			entry = &bucket[i];
	}
	if (!entry) {
		u8 turn = READ_ONCE(w->store->turn);

		WRITE_ONCE(w->store->turn, turn + 1);
		entry = &bucket[turn % DWU_STORE_WAYS];
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(new.words); i++) {
		WRITE_ONCE(entry->words[i], new.words[i]);
		scrambled ^= new.words[i];
	}
	WRITE_ONCE(entry->check, scrambled);
}

/* Returns where to read a word that has the instruction at @pc, within its page. */
static unsigned long word_over(const struct dwu_abi *abi, unsigned long pc)
{
	if (abi->insn_align > 1)
		return pc & -sizeof(long);
	return min(pc, (pc | (SMALLEST_PAGE - 1)) + 1 - sizeof(long));
}

/**
 * dwu_store_put() - store a rule for the walk's frame
 * @w: the walk
 * @key: the frame's
 * @first: the first exact PC for which the rule holds; or else the frame's PC
 * @last: likewise the last
 * @sp_insn: the address of the instruction on which the rule most depends
 * @stored: has the rule. The rest is set as dwu_store_get() would set it.
 *
 * Return: false if the code could not be read.
 */
bool dwu_store_put(struct dwu_walk *w, struct dwu_code_key key,
		   unsigned long first, unsigned long last,
		   unsigned long sp_insn, struct dwu_stored_rule *stored)
{
	struct dwu_stored_rule part = { stored->rule };
	unsigned long size;

	for (unsigned long left = last - first + 1; left;
	     left -= size, first += size) {
		u64 value = key.value + (first - w->at.pc);
		long distance = word_over(w->abi, sp_insn) - first;

		if (distance != (s16)distance)
			distance = word_over(w->abi, first) - first;
		part.sp_insn = distance;
		part.first = value % DWU_STORE_BLOCK;
		size = min_t(unsigned long, left, DWU_STORE_BLOCK - part.first);
		part.last = part.first + size - 1;
		if (!key.in_file && !hash_code(w, first, distance, &part.hash))
			return false;
		insert(w, scramble(value, w->at.exact), &part);
		if (w->at.pc - first < size)
			*stored = part;
	}
	return true;
}

/* Returns the score that the walk's frame shares with the rest of its code. */
s8 *dwu_fp_score(struct dwu_walk *w, struct dwu_code_key key)
{
	/* Within one mapping, keys and addresses differ by a constant. */
	u64 hash = (key.value - w->at.pc) * GOLDEN;

	return &w->store->fp_scores[hash >> (64 - DWU_FP_SCORE_BITS)];
}
