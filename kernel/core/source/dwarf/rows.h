/* SPDX-License-Identifier: GPL-2.0 */
/* Runs an FDE's call frame instructions, and yields its rows one by one. */
#ifndef DWU_ROWS_H
#define DWU_ROWS_H

#include "core/bounds.h"
#include "core/rule.h"
#include "core/source/dwarf/record.h"

/* Outside the standard, but with one meaning that all unwinders give it. */
enum dwu_oddity {
	DWU_ODD_CFA_AFTER_EXPR = 1,
	DWU_ODD_PAST_END = 2,
};

/**
 * struct dwu_rows - the interpreter; too large for a kernel stack
 * @row: the current row
 * @start: its first address
 * @end: the address after its last
 * @columns_changed: @row's columns may differ from the last row's
 * @oddities: the &enum dwu_oddity met so far in this FDE
 * @error: why dwu_rows_next() stopped early
 * @work: steps taken, where they are not bounded by the size of the input
 */
struct dwu_rows {
	struct dwu_row row;
	u64 start;
	u64 end;
	bool columns_changed;
	unsigned int oddities;
	enum dwu_error error;
	u64 work;

	/* private: */
	const struct dwu_section *section;
	struct dwu_fde fde;
	u64 location;
	bool in_cie;
	unsigned int depth;
	unsigned int nr_rare_ops;
	size_t initial_cie;
	struct dwu_row initial;
	struct dwu_row stack[DWU_MAX_STATE_DEPTH];
};

void dwu_rows_init(struct dwu_rows *rows, const struct dwu_section *section);
void dwu_rows_start(struct dwu_rows *rows, const struct dwu_fde *fde);
bool dwu_rows_next(struct dwu_rows *rows);

#endif /* DWU_ROWS_H */
