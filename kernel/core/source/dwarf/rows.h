/* SPDX-License-Identifier: GPL-2.0 */
/* Runs an FDE's call frame instructions, and yields its rows one by one. */
#ifndef DWU_ROWS_H
#define DWU_ROWS_H

#include "core/bounds.h"
#include "core/source/dwarf/record.h"

/* The return address has a column of its own, whatever the CIE calls it. */
#define DWU_COLUMN_RA DWU_NR_REGS
#define DWU_NR_COLUMNS (DWU_NR_REGS + 1)

/* How to get the value that a register had in the caller. */
enum dwu_how {
	DWU_UNSPECIFIED, /* as the ABI says */
	DWU_UNDEFINED, /* it is lost */
	DWU_SAME, /* reg */
	DWU_AT_OFFSET, /* *(CFA + value) */
	DWU_IS_OFFSET, /* CFA + value */
	DWU_IN_REGISTER, /* register[value] */
	DWU_AT_EXPR, /* *expression(CFA) */
	DWU_IS_EXPR, /* expression(CFA) */
};

/* For an expression, @value is its offset in the section. */
struct dwu_column {
	s32 value;
	u16 expr_size;
	u16 how;
};

/*
 * @how is DWU_IN_REGISTER (CFA = reg + offset), DWU_IS_EXPR or
 * DWU_UNSPECIFIED. @reg and @offset outlast an expression, since hand-written
 * CFI returns to them.
 */
struct dwu_cfa {
	s32 offset;
	u32 expr;
	u16 expr_size;
	u8 reg;
	u8 how;
};

struct dwu_row {
	struct dwu_cfa cfa;
	bool ra_signed;
	/* A bit for each column with a rule. The others hold stale data. */
	u64 specified;
	struct dwu_column columns[DWU_NR_COLUMNS];
};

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

static inline struct dwu_column dwu_row_column(const struct dwu_row *row,
					       unsigned int column)
{
	if (row->specified & BIT_ULL(column))
		return row->columns[column];
	return (struct dwu_column){ .how = DWU_UNSPECIFIED };
}

#endif /* DWU_ROWS_H */
