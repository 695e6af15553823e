/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounds-checked reader of untrusted bytes. A read that does not fit yields
 * zero and leaves the cursor failed and empty, so a run of reads needs only
 * one check at its end.
 */
#ifndef DWU_CURSOR_H
#define DWU_CURSOR_H

#include "core/base.h"

struct dwu_cursor {
	const u8 *pos;
	const u8 *end;
	bool big_endian;
	bool failed;
};

static inline struct dwu_cursor dwu_cursor(const void *data, size_t size,
					   bool big_endian)
{
	return (struct dwu_cursor){
		.pos = data,
		.end = (const u8 *)data + size,
		.big_endian = big_endian,
	};
}

static inline size_t dwu_left(const struct dwu_cursor *c)
{
	return c->end - c->pos;
}

static inline u64 dwu_fail(struct dwu_cursor *c)
{
	c->pos = c->end;
	c->failed = true;
	return 0;
}

static inline void dwu_skip(struct dwu_cursor *c, u64 size)
{
	if (size > dwu_left(c))
		dwu_fail(c);
	else
		c->pos += size;
}

static __always_inline u8 dwu_u8(struct dwu_cursor *c)
{
	return likely(c->pos < c->end) ? *c->pos++ : dwu_fail(c);
}

/* @size is 1 to 8. */
static __always_inline u64 dwu_unsigned(struct dwu_cursor *c, unsigned int size)
{
	const u8 *p = c->pos;
	u64 value = 0;

	if (unlikely(size > dwu_left(c)))
		return dwu_fail(c);
	c->pos += size;

	/* Spelt out, so that the compiler makes one load of the usual case. */
	if (size == 4 && !c->big_endian)
		return p[0] | p[1] << 8 | p[2] << 16 | (u32)p[3] << 24;

	for (unsigned int i = 0; i < size; i++)
		value = value << 8 | p[c->big_endian ? i : size - 1 - i];
	return value;
}

static __always_inline s64 dwu_signed(struct dwu_cursor *c, unsigned int size)
{
	return sign_extend64(dwu_unsigned(c, size), size * 8 - 1);
}

static __always_inline u64 dwu_leb(struct dwu_cursor *c, bool is_signed)
{
	unsigned int shift = 0;
	u64 value = 0;
	u8 byte;

	do {
		if (shift >= 64 || c->pos == c->end)
			return dwu_fail(c);
		byte = *c->pos++;
		value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);

	if (is_signed && shift < 64)
		return sign_extend64(value, shift - 1);
	return value;
}

static __always_inline u64 dwu_uleb(struct dwu_cursor *c)
{
	if (likely(c->pos < c->end && *c->pos < 0x80))
		return *c->pos++;
	return dwu_leb(c, false);
}

static inline s64 dwu_sleb(struct dwu_cursor *c)
{
	return dwu_leb(c, true);
}

#endif /* DWU_CURSOR_H */
