/* SPDX-License-Identifier: GPL-2.0 */
/* The dictionary of a table under construction: each distinct rule, once. */
#ifndef DWU_DICT_H
#define DWU_DICT_H

#include "core/table/table.h"

/* Numbers 64-bit keys in their order of arrival. Number 0 is key 0. */
struct dwu_set {
	u64 *keys;
	u32 *buckets;
	u32 count;
	u32 capacity;
	u32 shift;
	u64 seed;
};

/* What a column last compiled to. Most rows change one column, or none. */
struct dwu_memo {
	struct dwu_column column;
	u32 next;
	u32 save;
};

/* The number of the rule for code that the source says nothing about. */
#define DWU_GAP 0

/**
 * struct dwu_format - how to read a source's rows
 * @abi: the architecture
 * @exprs: the bytes that hold the rows' expressions, if they have any
 * @big_endian: the byte order of those
 * @no_red_zone: an interrupt may overwrite what lies below SP. Compilers leave
 *	a register's rule standing after they pop it; this drops such rules.
 */
struct dwu_format {
	const struct dwu_abi *abi;
	const u8 *exprs;
	bool big_endian;
	bool no_red_zone;
};

/**
 * struct dwu_dict - see above
 * @format: of the rows
 * @rules: what tells one &struct dwu_rule from another
 * @saves: each &struct dwu_save
 * @exprs: as in &struct dwu_table
 * @exprs_size: bytes used
 * @exprs_capacity: bytes allocated
 * @recent_exprs: by hash, an offset in @exprs that may hold the same bytes
 * @memos: by column
 * @chain: the last row's chain of saves
 * @work: steps taken, where they are not bounded by the size of the input
 * @error: set once a limit is reached; the numbers given out are then void
 */
struct dwu_dict {
	struct dwu_format format;
	struct dwu_set rules;
	struct dwu_set saves;
	u8 *exprs;
	u32 exprs_size;
	u32 exprs_capacity;
	u32 recent_exprs[256];
	struct dwu_memo memos[DWU_NR_COLUMNS];
	u32 chain;
	u64 work;
	enum dwu_error error;
};

void dwu_dict_init(struct dwu_dict *dict, const struct dwu_format *format);
void dwu_dict_deinit(struct dwu_dict *dict);
u32 dwu_dict_add(struct dwu_dict *dict, const struct dwu_row *row,
		 bool columns_changed);
u32 dwu_dict_add_gap(struct dwu_dict *dict, u16 hint);
struct dwu_rule dwu_dict_rule(const struct dwu_dict *dict, u32 number);

#endif /* DWU_DICT_H */
