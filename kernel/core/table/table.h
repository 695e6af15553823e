/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The compiled table: immutable, one allocation, readable from any context.
 *
 * It maps an offset into the code to a rule. Each distinct rule is stored
 * once, and the most used have the lowest numbers. A row is a 16-bit slot:
 *
 *	offset within its 256-byte chunk << 8 | code
 *
 * A code below DWU_CODE_LONG is the rule's number. Rarer rules spill theirs
 * into the codes of extra slots, just before and with the same offset. Two
 * arrays give each chunk's first slot: pages[chunk / 64] + chunks[chunk].
 */
#ifndef DWU_TABLE_H
#define DWU_TABLE_H

#include "core/cursor.h"
#include "core/error.h"
#include "core/rule.h"

#define DWU_CHUNK_SHIFT 8
#define DWU_PAGE_SHIFT 6 /* in chunks, so that 4 slots a byte fit chunks[] */
#define DWU_CODE_LONG 224 /* and up: one more slot holds the low byte */
#define DWU_CODE_HUGE 255 /* three more slots hold the number */

/**
 * struct dwu_table - compiled CFI
 * @base: the offset of the first row
 * @size: the distance from there to the end of the last row
 * @pages: see above
 * @chunks: see above
 * @slots: see above
 * @rules: by number
 * @saves: the rules' chains
 * @exprs: each a 16-bit size, then that many bytes
 * @abi: the architecture
 * @big_endian: the byte order of @exprs
 * @bytes: the size of the whole allocation
 * @nr_rows: the rows of CFI that went in
 * @nr_dropped: the records that had an error
 * @first_error: the first such error
 * @first_error_offset: its record's offset in the section
 */
struct dwu_table {
	u32 base;
	u32 size;
	const u32 *pages;
	const u16 *chunks;
	const u16 *slots;
	const struct dwu_rule *rules;
	const struct dwu_save *saves;
	const u8 *exprs;
	const struct dwu_abi *abi;
	bool big_endian;
	size_t bytes;
	u32 nr_rows;
	u32 nr_dropped;
	enum dwu_error first_error;
	u32 first_error_offset;
};

static inline u32 dwu_chunk_start(const struct dwu_table *table, u32 chunk)
{
	return table->pages[chunk >> DWU_PAGE_SHIFT] + table->chunks[chunk];
}

/* Returns the last slot of the row that holds @offset, which is from @base. */
static __always_inline const u16 *dwu_table_slot(const struct dwu_table *table,
						 u32 offset)
{
	const u16 *slot;
	u32 first, count, key;

	/*
	 * Start at the slot before the chunk, whose row reaches into it. The
	 * first chunk has a row at offset 0, so that slot is never the answer.
	 */
	first = dwu_chunk_start(table, offset >> DWU_CHUNK_SHIFT);
	count = dwu_chunk_start(table, (offset >> DWU_CHUNK_SHIFT) + 1) - first;
	slot = table->slots + first - 1;
	key = (u16)(offset << 8) | 0xff;
	while (count) {
		u32 half = (count + 1) / 2;

		slot = slot[half] <= key ? slot + half : slot;
		count -= half;
	}
	return slot;
}

static __always_inline const struct dwu_rule *
dwu_slot_rule(const struct dwu_table *table, const u16 *slot)
{
	u32 number = (u8)slot[0];

	if (unlikely(number == DWU_CODE_HUGE))
		number = (u8)slot[-3] << 16 | (u8)slot[-2] << 8 | (u8)slot[-1];
	else if (number >= DWU_CODE_LONG)
		number = (number - DWU_CODE_LONG) << 8 | (u8)slot[-1];
	return &table->rules[number];
}

/* Returns the rule for the instruction at @offset; never NULL. */
static __always_inline const struct dwu_rule *
dwu_table_lookup(const struct dwu_table *table, unsigned long offset)
{
	offset -= table->base;
	if (unlikely(offset >= table->size))
		return &dwu_rule_no_cfi;
	return dwu_slot_rule(table, dwu_table_slot(table, offset));
}

/*
 * Returns the rule that holds both at @offset and at the byte before it, as for
 * nearly every return address; or NULL if a row may begin at @offset.
 */
static __always_inline const struct dwu_rule *
dwu_table_lookup_inner(const struct dwu_table *table, unsigned long offset)
{
	const u16 *slot;

	offset -= table->base;
	if (unlikely(offset >= table->size))
		return NULL;
	slot = dwu_table_slot(table, offset);
	return *slot >> 8 == (u8)offset ? NULL : dwu_slot_rule(table, slot);
}

/* Returns for how many bytes from @offset on the rule is sure to stay the same. */
static inline u32 dwu_table_run(const struct dwu_table *table,
				unsigned long offset)
{
	const u16 *next;

	offset -= table->base;
	if (offset >= table->size)
		return 1;
	next = dwu_table_slot(table, offset) + 1;
	if (next - table->slots ==
	    dwu_chunk_start(table, (offset >> DWU_CHUNK_SHIFT) + 1))
		return min_t(u32, (1 << DWU_CHUNK_SHIFT) - (u8)offset,
			     table->size - offset);
	return (*next >> 8) - (u8)offset;
}

static inline struct dwu_cursor dwu_table_expr(const struct dwu_table *table,
					       u32 offset)
{
	const u8 *p = table->exprs + offset;

	return dwu_cursor(p + 2, p[0] | p[1] << 8, table->big_endian);
}

#define dwu_for_each_save(save, table, rule)                                \
	for (save = &(table)->saves[(rule)->saves]; save != (table)->saves; \
	     save = &(table)->saves[save->next])

static inline void dwu_table_free(const struct dwu_table *table)
{
	dwu_free(table);
}

#endif /* DWU_TABLE_H */
