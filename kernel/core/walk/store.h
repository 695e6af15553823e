/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store keeps the rules that were found for code with no CFI. There is one
 * for all CPUs, and any walk may read or write it, in any context.
 *
 * It has no lock and needs no ordering. An entry does not hold its key, but the
 * XOR of the key and its other words. So half an entry matches no key.
 */
#ifndef DWU_STORE_H
#define DWU_STORE_H

#include "core/walk/walk.h"

#ifndef DWU_STORE_BITS
#define DWU_STORE_BITS 12
#endif
#define DWU_STORE_WAYS 8
#define DWU_FP_SCORE_BITS 12
/* Exact PCs are stored as ranges, each within an aligned block of this many keys. */
#define DWU_STORE_BLOCK 32

/* What it costs to step by a stored rule, in the units of &dwu_walk.work. */
#define DWU_STEP_WORK 3

/**
 * struct dwu_stored_rule - what is known of a return address, or of some exact PCs
 * @rule: with %DWU_BY_NOTHING if reading the code has led nowhere. Its slot is
 *	then the &dwu_search.next that the search is to start with. If it has
 *	flags, the stack may have been at fault, and the code is read again.
 * @hash: as in &struct dwu_guard; unused for a file's code
 * @sp_insn: likewise
 * @first: the first PC's place in its block
 * @last: the last one's
 */
struct dwu_stored_rule {
	struct dwu_code_rule rule;
	u32 hash;
	s16 sp_insn;
	u8 first;
	u8 last;
};

struct dwu_store_entry {
	u64 check;
	u64 words[sizeof(struct dwu_stored_rule) / sizeof(u64)];
};

/**
 * struct dwu_store - see above; all zeros at first
 * @entries: buckets, by a hash of the key
 * @fp_scores: whether code keeps frame pointers, by a hash of its mapping
 * @turn: chooses the entry to replace
 * @has_corrections: some rule from CFI has been found wrong
 */
struct dwu_store {
	struct dwu_store_entry entries[1 << DWU_STORE_BITS][DWU_STORE_WAYS];
	s8 fp_scores[1 << DWU_FP_SCORE_BITS];
	u8 turn;
	bool has_corrections;
};

bool dwu_store_get(struct dwu_walk *w, const struct dwu_frame *frame,
		   struct dwu_code_key key, struct dwu_stored_rule *stored);
bool dwu_store_put(struct dwu_walk *w, struct dwu_code_key key,
		   unsigned long first, unsigned long last,
		   unsigned long sp_insn, struct dwu_stored_rule *stored);
s8 *dwu_fp_score(struct dwu_walk *w, struct dwu_code_key key);

/* Has the code at @frame been found to contradict its CFI? */
static inline bool dwu_is_corrected(struct dwu_walk *w,
				    const struct dwu_frame *frame)
{
	struct dwu_stored_rule stored;

	return unlikely(READ_ONCE(w->store->has_corrections)) &&
	       dwu_store_get(w, frame, w->ops->code_key(w, frame->pc),
			     &stored) &&
	       stored.rule.method == DWU_BY_CORRECTION;
}

#endif /* DWU_STORE_H */
