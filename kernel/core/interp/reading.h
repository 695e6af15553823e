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
 * Checks a pointer that was read from the process. Fields less than a page from
 * the result are then safe to read, even if the check was mispredicted.
 */
static __always_inline bool dwu_object(const struct dwu_interp_walk *iw,
				       unsigned long *addr)
{
	if (unlikely(*addr - 1 >= iw->last))
		return false;
	*addr &= iw->mask;
	return true;
}

static __always_inline bool dwu_field(struct dwu_interp_walk *iw, bool direct,
				      unsigned long addr, unsigned int size,
				      unsigned long *value)
{
	if (!direct)
		return iw->read(iw->ctx, addr, size, value);
	if (likely(dwu_peek_user(addr, size, value)))
		return true;
	iw->faulted = true;
	return false;
}

static __always_inline bool dwu_word(struct dwu_interp_walk *iw, bool direct,
				     unsigned long addr, unsigned long *value)
{
	return dwu_field(iw, direct, addr, sizeof(*value), value);
}

/* Runs @job(@iw, direct, ...), which may have to be done again, for its result. */
#define dwu_reading(iw, job, ...)                                  \
	({                                                         \
		typeof(job(iw, false, ##__VA_ARGS__)) result_ = 0; \
		bool direct_ = !(iw)->faulted && dwu_open_user();  \
		if (direct_) {                                     \
			result_ = job(iw, true, ##__VA_ARGS__);    \
			dwu_close_user();                          \
		}                                                  \
		if (!direct_ || (iw)->faulted)                     \
			result_ = job(iw, false, ##__VA_ARGS__);   \
		result_;                                           \
	})

/*
 * Ends a run at the frame before index @end. @anchor is the address of one of
 * its evaluator's local variables. Fails if no native frame has that.
 */
static __always_inline bool dwu_end_run(struct dwu_interp_walk *iw, u32 *native,
					unsigned long anchor, u32 end)
{
	const unsigned long *sp = iw->sps + *native;
	const unsigned long *last = iw->sps + iw->nr_native - 1;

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
	unsigned __int128 product = (unsigned __int128)a * b;

	return (u64)product ^ (u64)(product >> 64);
}

/*
 * Adds a string of less than a page to *@hash. Only words that hold a part of
 * it are read, so an aligned string is never followed onto another page.
 */
static __always_inline bool dwu_hash_string(struct dwu_interp_walk *iw,
					    bool direct,
					    struct dwu_string string, u64 key,
					    u64 *hash)
{
	unsigned long at = string.addr, left = string.size, a, b = 0;
	u64 sum = *hash + string.width;

	for (; left > 16; left -= 16, at += 16) {
		if (!dwu_word(iw, direct, at, &a) ||
		    !dwu_word(iw, direct, at + 8, &b))
			return false;
		sum = dwu_fold(a ^ key, b ^ sum);
	}
	a = 0;
	b = 0;
	if (left > 8) {
		if (!dwu_word(iw, direct, at, &a))
			return false;
		at += 8;
	}
	if (left && !dwu_word(iw, direct, at, &b))
		return false;
	/* All of our 64-bit machines are little-endian. */
	b <<= -left * 8 & 63;
	*hash = dwu_fold(a ^ key, b ^ sum) + string.size;
	return true;
}

#endif /* DWU_INTERP_READING_H */
