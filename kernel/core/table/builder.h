/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds a table from the rows of any source. It may sleep, and may fail:
 *
 *	dwu_builder_init()
 *	for each range of code, by rising offset:
 *		dwu_builder_add(start, dwu_builder_rule(row))
 *	dwu_builder_add(end of the code, DWU_GAP)
 *	dwu_builder_finish()
 *	dwu_builder_deinit()
 */
#ifndef DWU_BUILDER_H
#define DWU_BUILDER_H

#include "core/bounds.h"
#include "core/table/dict.h"
#include "core/table/pairs.h"

/* Too large for a kernel stack. @ranges are (offset of the code, rule). */
struct dwu_builder {
	struct dwu_pairs ranges;
	struct dwu_dict dict;
};

enum dwu_error dwu_builder_init(struct dwu_builder *b,
				const struct dwu_format *format);
enum dwu_error dwu_builder_finish(struct dwu_builder *b,
				  struct dwu_table **table);
void dwu_builder_deinit(struct dwu_builder *b);

/* Returns the number of @row's rule; see dwu_dict_add(). */
static inline u32 dwu_builder_rule(struct dwu_builder *b,
				   const struct dwu_row *row,
				   bool columns_changed)
{
	return dwu_dict_add(&b->dict, row, columns_changed);
}

/* Returns the number of a gap with a hint for the fallback. */
static inline u32 dwu_builder_gap(struct dwu_builder *b, u16 hint)
{
	return dwu_dict_add_gap(&b->dict, hint);
}

/* @rule holds from @offset, which is above all earlier ones, to the next. */
static __always_inline enum dwu_error dwu_builder_add(struct dwu_builder *b,
						      u32 offset, u32 rule)
{
	struct dwu_pairs *ranges = &b->ranges;
	u32 count = ranges->count;

	if (rule == (count ? ranges->items[count - 1].value : DWU_GAP))
		return DWU_OK;
	if (unlikely(count >= DWU_MAX_ROWS))
		return DWU_ERR_ROWS;
	return dwu_pairs_add(ranges, offset, rule) ? DWU_OK : DWU_ERR_MEMORY;
}

/* Takes back the ranges that start at or above @offset. */
static inline void dwu_builder_rewind(struct dwu_builder *b, u32 offset)
{
	struct dwu_pairs *ranges = &b->ranges;

	while (ranges->count && ranges->items[ranges->count - 1].key >= offset)
		ranges->count--;
}

#endif /* DWU_BUILDER_H */
