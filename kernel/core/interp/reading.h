/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every runtime reads with. Each of its loops is compiled twice. The
 * @direct copy is for the module: it opens user access once, and so may call
 * nothing. If that meets an absent page, the other copy starts again with the
 * environment's own reads, which can do more about it.
 */
#ifndef DWU_INTERP_READING_H
#define DWU_INTERP_READING_H

#include "core/interp/interp.h"

bool dwu_interp_copy(struct dwu_interp_walk *iw,
		     const struct dwu_string *string, u64 *to);

/*
 * One pass over the memory. It is a local variable, so that it can be kept in
 * registers. A @direct read that faults may give any value, but it zeroes @last,
 * and so no pointer is followed after that.
 */
struct dwu_pass {
	struct dwu_interp_walk *iw;
	bool direct;
	unsigned long last;
};

static __always_inline struct dwu_pass dwu_pass(struct dwu_interp_walk *iw,
						bool direct)
{
	return (struct dwu_pass){ iw, direct, iw->last };
}

/*
 * Checks a pointer that was read from the process. Fields less than a page from
 * the result are then safe to read, even if the check was mispredicted.
 */
static __always_inline bool dwu_object(const struct dwu_pass *p,
				       unsigned long *addr)
{
	if (unlikely(*addr - 1 >= p->last))
		return false;
	*addr &= p->iw->mask;
	return true;
}

static __always_inline bool dwu_field(struct dwu_pass *p, unsigned long addr,
				      unsigned int size, unsigned long *value)
{
	unsigned long word = 0;
	bool done;

	if (!p->direct) {
		done = p->iw->read(p->iw->ctx, addr, size, &word);
		*value = word;
		return done;
	}
	/* This reads past a short field. If that faults, the next pass will not. */
	if (!dwu_peek_user(addr, value, &p->last))
		return false;
	*value &= U64_MAX >> (64 - size * 8);
	return true;
}

static __always_inline bool dwu_word(struct dwu_pass *p, unsigned long addr,
				     unsigned long *value)
{
	return dwu_field(p, addr, sizeof(*value), value);
}

/* Runs @job(pass, ...), which may have to be done again, for its result. */
#define dwu_reading(iw, job, ...)                               \
	({                                                      \
		struct dwu_pass fast_ = dwu_pass(iw, true);     \
		struct dwu_pass slow_ = dwu_pass(iw, false);    \
		typeof(job(&fast_, ##__VA_ARGS__)) result_ = 0; \
		bool done_ = !(iw)->faulted && dwu_open_user(); \
		if (done_) {                                    \
			result_ = job(&fast_, ##__VA_ARGS__);   \
			dwu_close_user();                       \
			done_ = fast_.last;                     \
			(iw)->faulted = !done_;                 \
		}                                               \
		done_ ? result_ : job(&slow_, ##__VA_ARGS__);   \
	})

/*
 * Ends a run at the frame before index @end. @anchor is the address of one of
 * its evaluator's local variables. Fails if no native frame has that.
 */
static __always_inline bool dwu_end_run(struct dwu_interp_walk *iw, u32 *native,
					unsigned long anchor, u32 end)
{
	const unsigned long *sp = iw->sps, *last;

	if (!sp)
		return true;
	last = sp + iw->nr_native - 1;
	sp += *native;
	/* A signal handler's stack may lie anywhere, so both ends count. */
	while (sp < last && (anchor >= sp[1] || anchor < sp[0]))
		sp++;
	if (sp >= last || iw->nr_runs == iw->size)
		return false;
	*native = sp - iw->sps;
	iw->runs[iw->nr_runs++] = (struct dwu_interp_run){ (*native)++, end };
	return true;
}

static __always_inline u64 dwu_fold(u64 a, u64 b)
{
	u64 high;

#ifdef __x86_64__
	/* GCC would take the product through the stack. */
	asm("mulq %2" : "+a"(a), "=d"(high) : "r"(b) : "cc");
#else
	high = (__uint128_t)a * b >> 64;
	a *= b;
#endif
	return a ^ high;
}

/*
 * Adds a string of less than a page to *@hash. Only words that hold a part of
 * it are read, so an aligned string is never followed onto another page.
 */
static __always_inline bool dwu_hash_string(struct dwu_pass *p,
					    struct dwu_string string, u64 key,
					    u64 *hash)
{
	unsigned long at = string.addr, a = 0, b = 0;
	u64 sum = *hash + string.width;

	if (string.size >= 16) {
		unsigned long tail = at + string.size - 16;

		for (; at < tail; at += 16) {
			if (!dwu_word(p, at, &a) || !dwu_word(p, at + 8, &b))
				return false;
			sum = dwu_fold(a ^ key, b ^ sum);
		}
		/* This may overlap what came before. */
		if (!dwu_word(p, tail, &a) || !dwu_word(p, tail + 8, &b))
			return false;
	} else if (string.size >= 8) {
		if (!dwu_word(p, at, &a) ||
		    !dwu_word(p, at + string.size - 8, &b))
			return false;
	} else if (string.size) {
		if (!dwu_word(p, at, &b))
			return false;
		/* All of our 64-bit machines are little-endian. */
		b <<= 64 - string.size * 8;
	}
	*hash = dwu_fold(a ^ key, b ^ sum) + string.size;
	return true;
}

#endif /* DWU_INTERP_READING_H */
