/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hot path. Each environment makes its own copy, with its accessors
 * inlined. Whatever is not a plain step is left to dwu_walk_step().
 */
#ifndef DWU_RUN_H
#define DWU_RUN_H

#include "core/walk/scan.h"

enum dwu_pause {
	DWU_PAUSE_DONE, /* the output is full, or the walk has ended */
	DWU_PAUSE_MISS, /* w->caller was found, but its rule is not cached */
	DWU_PAUSE_SOURCE, /* the next rule is from another source */
	DWU_PAUSE_STUCK, /* the next step is not a plain one */
};

/* Where the next return addresses go. */
struct dwu_output {
	unsigned long *next;
	unsigned long *end;
};

/* Reads a word that is known to lie within the stack's bounds. */
typedef bool dwu_peek_t(struct dwu_walk *w, unsigned long addr,
			unsigned long *value);
/* Removes the signature from a return address. */
typedef unsigned long dwu_strip_t(unsigned long ra);
typedef enum dwu_pause dwu_follow_t(struct dwu_walk *w, struct dwu_output *out);

/* Is the code still that from which @cached was read? */
static __always_inline bool
dwu_guard_holds(struct dwu_walk *w, const struct dwu_cached_rule *cached,
		dwu_peek_t peek_code, long *sp_slot)
{
	const struct dwu_guard *guard = dwu_cache_guard(w->cache, cached);
	unsigned long start = cached->key - w->salt + guard->start;
	unsigned long at_start, at_sp_insn;

	if (!peek_code(w, start & -sizeof(long), &at_start) ||
	    !peek_code(w, start + guard->sp_insn, &at_sp_insn))
		return false;
	*sp_slot = guard->sp_slot;
	return (dwu_code_hash(at_start, at_sp_insn) ^ (u32)cached->key) ==
	       guard->hash;
}

static __always_inline long dwu_not_dwarf(const struct dwu_walk *w)
{
	return w->rule->fp_offset & DWU_NOT_DWARF;
}

/*
 * Takes plain steps for as long as the rules are cached and from one source. It
 * calls nothing, so it can run with user access open. A frame is stored only
 * once its rule is found, which shows that it is in code.
 *
 * A plain rule's slots lie below the CFA, and a table holds none based on SP
 * that lies below SP. So if the CFA is on the stack, the slots are too, and SP
 * rises at every step. No stack is so high that adding a frame overflows. A
 * rule based on FP has its slots checked against SP here.
 *
 * @peek_code is NULL in an environment that has no reader, and so no guards.
 *
 * @not_dwarf is dwu_not_dwarf(). As a constant, it makes the loop shorter.
 *
 * Unless @sp_gap is 0, each frame's SP is stored that many words after its PC.
 */
static __always_inline enum dwu_pause
dwu_follow_with_sps(struct dwu_walk *w, struct dwu_output *out, dwu_peek_t peek,
		    dwu_peek_t peek_code, dwu_strip_t strip, long not_dwarf,
		    size_t sp_gap)
{
	unsigned long sp = w->at.sp, fp = w->at.fp, last = w->stack_last;
	unsigned long *store = out->next, *end = out->end;
	struct dwu_cached_rule *cached = w->rule;
	struct dwu_frame *caller = &w->caller;
	struct dwu_cache *cache = w->cache;
	enum dwu_pause pause = DWU_PAUSE_STUCK;
	u64 salt = w->salt;

	if (unlikely(sp > last))
		return pause;

	caller->source = dwu_source_of(w, not_dwarf);
	do {
		/* This leaves the flag set only if the source differs. */
		long fp_offset = cached->fp_offset - not_dwarf, ra_offset;
		unsigned long cfa, ra, caller_fp = fp;
		struct dwu_cached_rule *next;
		long sp_slot = 0;

		if (peek_code &&
		    (fp_offset & (DWU_GUARDED | DWU_NOT_DWARF)) ==
			    DWU_GUARDED &&
		    cached->ra_offset != -1) {
			if (unlikely(!dwu_guard_holds(w, cached, peek_code,
						      &sp_slot)))
				goto out;
			fp_offset -= DWU_GUARDED;
		}
		if (likely(!(fp_offset & (DWU_FROM_FP | DWU_NOT_DWARF)))) {
			cfa = sp + cached->cfa_offset;
			ra_offset = cached->ra_offset;
		} else if (cached->ra_offset == -1) {
			goto out;
		} else if (fp_offset & DWU_NOT_DWARF) {
			pause = DWU_PAUSE_SOURCE;
			goto out;
		} else if (likely(!(cached->ra_offset & DWU_REALIGNED))) {
			cfa = fp + cached->cfa_offset;
			ra_offset = cached->ra_offset;
			fp_offset -= DWU_FROM_FP;
			if (unlikely(cfa < sp - min(ra_offset, fp_offset)))
				goto out;
		} else {
			unsigned long slot =
				fp + cached->ra_offset - DWU_REALIGNED;

			if (slot < sp || slot > last || !peek(w, slot, &cfa) ||
			    cfa <= fp)
				goto out;
			ra_offset = -sizeof(long);
			fp_offset = fp - cfa;
		}
		/* An interpreter has grown its caller's frame, and saved the old SP. */
		if (unlikely(sp_slot)) {
			unsigned long saved = cfa + sp_slot * sizeof(long);

			if (saved < sp || cfa > last ||
			    !peek(w, saved, &saved) ||
			    saved + DWU_MAX_SPARE_BYTES <= cfa)
				goto out;
			saved = max(saved, cfa);
			ra_offset -= saved - cfa;
			fp_offset -= saved - cfa;
			cfa = saved;
		}
		if (unlikely(cfa > last || !peek(w, cfa + ra_offset, &ra)))
			goto out;
		ra = strip(ra);

		next = dwu_cache_at(cache, cached->link);
		if (unlikely(next->key != ra + salt)) {
			next = dwu_cache_get(cache, ra + salt);
			if (!next) {
				if (fp_offset &&
				    !peek(w, cfa + fp_offset, &caller_fp))
					goto out;
				caller->pc = ra;
				caller->sp = cfa;
				caller->fp = caller_fp;
				pause = DWU_PAUSE_MISS;
				goto out;
			}
			cached->link = (u8 *)next - (u8 *)cache;
		}

		/* FP comes last, so that the old one is not needed any more. */
		if (fp_offset) {
			if (unlikely(!peek(w, cfa + fp_offset, &caller_fp)))
				goto out;
			fp = caller_fp;
		}
		cached = next;
		sp = cfa;
		if (sp_gap)
			store[sp_gap] = sp;
		*store++ = ra;
	} while (likely(store != end));
	pause = DWU_PAUSE_DONE;
out:
	if (store != out->next) {
		w->at.pc = store[-1];
		w->at.sp = sp;
		w->at.fp = fp;
		w->at.exact = false;
		w->at.sp_is_bound = false;
		w->at.source = caller->source;
		w->rule = cached;
		dwu_count_frames(w, store - out->next);
		out->next = store;
	}
	return pause;
}

static __always_inline enum dwu_pause
dwu_follow(struct dwu_walk *w, struct dwu_output *out, dwu_peek_t peek,
	   dwu_peek_t peek_code, dwu_strip_t strip)
{
	return dwu_follow_with_sps(w, out, peek, peek_code, strip,
				   dwu_not_dwarf(w), 0);
}

/* After %DWU_PAUSE_MISS. Only a rule that was read from code needs its result checked. */
static __always_inline struct dwu_cached_rule *
dwu_resolve_caller(struct dwu_walk *w, dwu_find_t find)
{
	struct dwu_frame *caller = &w->caller;
	const struct dwu_rule *rule;

	caller->exact = false;
	caller->sp_is_bound = false;
	caller->is_unbuilt = false;
	w->work++;
	rule = find(w, caller).rule;
	if (caller->source == DWU_FROM_CODE && rule && !rule->not_dwarf &&
	    !dwu_can_return_to(w, caller))
		return NULL;
	return dwu_resolve_miss(w, caller, rule);
}

/**
 * dwu_walk_run() - store the PCs of the next frames
 * @w: a walk that has begun
 * @store: where they go
 * @size: how many are wanted
 * @follow: the environment's wrapper of dwu_follow()
 * @find: as for dwu_walk_begin()
 *
 * Return: their number. If it is short of @size, @w->end says why.
 */
static __always_inline unsigned int
dwu_walk_run(struct dwu_walk *w, unsigned long *store, unsigned int size,
	     dwu_follow_t follow, dwu_find_t find)
{
	struct dwu_output out = { store, store + size };

	if (unlikely(w->end))
		return 0;

	while (out.next != out.end) {
		struct dwu_cached_rule *cached = NULL;
		enum dwu_pause pause;

		pause = follow(w, &out);
		if (pause == DWU_PAUSE_DONE)
			break;
		if (pause == DWU_PAUSE_SOURCE)
			continue;
		if (pause == DWU_PAUSE_MISS)
			cached = dwu_resolve_caller(w, find);

		if (cached) {
			w->at = w->caller;
			w->rule = cached;
			dwu_count_frames(w, 1);
		} else if (dwu_cached_kind(w->rule) == DWU_RULE_OUTERMOST) {
			w->end = DWU_END_COMPLETE;
			break;
		} else if (!dwu_walk_step(w)) {
			break;
		}
		*out.next++ = w->at.pc;
	}
	return out.next - store;
}

static __always_inline unsigned long dwu_strip_nothing(unsigned long ra)
{
	return ra;
}

#endif /* DWU_RUN_H */
