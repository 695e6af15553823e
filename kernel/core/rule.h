/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How to get from a frame to its caller, whatever the source of that knowledge.
 * The CFA (canonical frame address) is the caller's SP before it made the call.
 *
 * A source describes each range of code with a row, which is roomy and easy to
 * change. The builder turns a row into a rule, which is small and final.
 */
#ifndef DWU_RULE_H
#define DWU_RULE_H

#include "core/isa/abi.h"

/* The return address has a column of its own, whatever its register. */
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

/* For an expression, @value is its offset in the source's bytes. */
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
	/* The caller was interrupted, so its PC is not a return address. */
	bool signal;
	/* The row does not come from CFI, and its frames are counted apart. */
	bool not_dwarf;
	/* Where the return address is if its column has no rule. */
	u16 ra_register;
	/* A bit for each column with a rule. The others hold stale data. */
	u64 specified;
	struct dwu_column columns[DWU_NR_COLUMNS];
};

static inline struct dwu_column dwu_row_column(const struct dwu_row *row,
					       unsigned int column)
{
	if (row->specified & BIT_ULL(column))
		return row->columns[column];
	return (struct dwu_column){ .how = DWU_UNSPECIFIED };
}

/* With no rule of its own, the return address is still in its register. */
static inline struct dwu_column dwu_row_return(const struct dwu_row *row)
{
	struct dwu_column ra = dwu_row_column(row, DWU_COLUMN_RA);

	if (ra.how != DWU_UNSPECIFIED && ra.how != DWU_SAME)
		return ra;
	return (struct dwu_column){ row->ra_register, .how = DWU_IN_REGISTER };
}

enum dwu_kind {
	/*
	 * CFA = (SP or FP) + cfa_offset, RA = *(CFA + ra_offset), and FP is
	 * unchanged or *(CFA + fp_offset). Nearly every call is made so.
	 */
	DWU_RULE_PLAIN,
	DWU_RULE_GENERAL,
	DWU_RULE_OUTERMOST, /* the return address is undefined: no caller */
	DWU_RULE_NO_CFI, /* a gap, or CFI that is not trusted */
	DWU_RULE_NO_TABLE, /* never in a table: for code that has none */
};

/*
 * One register's rule, in a chain that ends with the return address's. Chains
 * share their tails. For an expression, @value is for dwu_table_expr().
 */
struct dwu_save {
	s32 value;
	u32 next : 20;
	u32 column : 6;
	u32 how : 6;
};

/* Flags in a plain rule's fp_offset, which is a multiple of the word size. */
#define DWU_FROM_FP 1 /* the CFA is based on FP */
#define DWU_NOT_DWARF 2

/*
 * When GCC realigns a frame, CFA = *(FP + slot), the caller's FP = *FP, and the
 * return address is just below the CFA. That takes two DWARF expressions, so
 * the rule is a general one, but the hot loop knows it by this flag.
 */
#define DWU_REALIGNED 1 /* in ra_offset, whose other bits are the slot */
#define DWU_LOWEST_SLOT (-64) /* that one byte of an expression can hold */

struct dwu_realigned_exprs {
	u8 cfa[3];
	u8 fp[2];
};

static inline struct dwu_realigned_exprs
dwu_realigned_exprs(const struct dwu_abi *abi, int slot)
{
	const u8 op_breg_fp = 0x70 + abi->fp, op_deref = 0x06;

	return (struct dwu_realigned_exprs){
		.cfa = { op_breg_fp, slot & 0x7f, op_deref },
		.fp = { op_breg_fp, 0 },
	};
}

/**
 * struct dwu_rule - how to get from a frame to its caller
 * @cfa_offset: CFA = register + this; or, for dwu_table_expr(), its expression.
 *	In a gap, 0 or a hint that only the architecture's fallback understands.
 * @saves: the first of a chain in the table's saves[]; 0 ends a chain
 * @cfa_reg: the CFA's register
 * @cfa_is_expr: the CFA is an expression
 * @signal: the caller was interrupted, so its PC is not a return address
 * @not_dwarf: as in &struct dwu_row
 * @kind: an &enum dwu_kind
 * @ra_offset: for a plain rule, as the chain has it; see %DWU_REALIGNED; else -1
 * @fp_offset: for a plain rule, as the chain has it, or 0, with its flags; for a
 *	realigned frame, only the flags; else @kind << 1. The rule cache takes
 *	both as they are.
 */
struct dwu_rule {
	s32 cfa_offset;
	u32 saves : 20;
	u32 cfa_reg : 6;
	u32 cfa_is_expr : 1;
	u32 signal : 1;
	u32 not_dwarf : 1;
	u32 kind : 3;
	s16 ra_offset;
	s16 fp_offset;
};

extern const struct dwu_rule dwu_rule_outermost;
extern const struct dwu_rule dwu_rule_no_cfi;
extern const struct dwu_rule dwu_rule_no_table;

#endif /* DWU_RULE_H */
