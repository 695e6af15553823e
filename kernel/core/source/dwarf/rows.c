// SPDX-License-Identifier: GPL-2.0
#include "core/source/dwarf/rows.h"

enum {
	CFA_NOP = 0x00,
	CFA_SET_LOC = 0x01,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF = 0x13,
	CFA_VAL_OFFSET = 0x14,
	CFA_VAL_OFFSET_SF = 0x15,
	CFA_VAL_EXPRESSION = 0x16,
	CFA_MIPS_ADVANCE_LOC8 = 0x1d,
	CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_GNU_WINDOW_SAVE = 0x2d,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,

	/* These carry an operand in their low bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND = 0x3f,
};

#define NO_COLUMN DWU_NR_COLUMNS
#define WORK_PER_RARE_OP 8

static void fail(struct dwu_rows *rows, enum dwu_error error)
{
	if (!rows->error)
		rows->error = error;
}

static unsigned int column_of(const struct dwu_rows *rows, u64 reg)
{
	if (reg == rows->fde.cie->ra_column)
		return DWU_COLUMN_RA;
	return reg < rows->section->abi->nr_regs ? reg : NO_COLUMN;
}

static __always_inline s32 scale(struct dwu_rows *rows, s64 value, s64 factor)
{
	s64 product;

	if (likely(value == (s32)value && factor == (s32)factor)) {
		product = value * factor;
		if (likely(product == (s32)product))
			return product;
	}
	fail(rows, DWU_ERR_OFFSET);
	return 0;
}

static __always_inline void set_column(struct dwu_rows *rows, u64 reg,
				       enum dwu_how how, s32 value, u16 size)
{
	unsigned int column = column_of(rows, reg);

	if (column == NO_COLUMN)
		return;
	rows->row.columns[column] = (struct dwu_column){ value, size, how };
	rows->row.specified |= BIT_ULL(column);
	rows->columns_changed = true;
}

static __always_inline void set_offset(struct dwu_rows *rows, u64 reg,
				       enum dwu_how how, s64 factored)
{
	set_column(rows, reg, how,
		   scale(rows, factored, rows->fde.cie->data_align), 0);
}

static void restore_column(struct dwu_rows *rows, u64 reg)
{
	unsigned int column = column_of(rows, reg);

	if (column == NO_COLUMN)
		return;
	rows->row.specified &= ~BIT_ULL(column);
	if (rows->initial.specified & BIT_ULL(column)) {
		rows->row.columns[column] = rows->initial.columns[column];
		rows->row.specified |= BIT_ULL(column);
	}
	rows->columns_changed = true;
}

/* Steps over an expression, and returns its size. */
static u16 read_expr(struct dwu_rows *rows, struct dwu_cursor *c, u32 *offset)
{
	u64 size = dwu_uleb(c);

	*offset = c->pos - rows->section->data;
	dwu_skip(c, size);
	if (size > DWU_MAX_EXPR_BYTES && !c->failed)
		fail(rows, DWU_ERR_EXPR_SIZE);
	return size;
}

static void set_cfa_register(struct dwu_rows *rows, u64 reg)
{
	if (reg >= rows->section->abi->nr_regs)
		fail(rows, DWU_ERR_REGISTER);
	rows->row.cfa.reg = reg;
	rows->row.cfa.how = DWU_IN_REGISTER;
}

/* For instructions that change half of a register-and-offset rule. */
static void expect_cfa_register(struct dwu_rows *rows)
{
	if (likely(rows->row.cfa.how != DWU_IS_EXPR))
		return;
	rows->oddities |= DWU_ODD_CFA_AFTER_EXPR;
	/* GCC leaves an SVE frame with a new offset alone, and means SP's. */
	if (rows->section->abi->machine == EM_AARCH64)
		rows->row.cfa.how = DWU_IN_REGISTER;
}

static void set_location(struct dwu_rows *rows, u64 location)
{
	if (unlikely(rows->in_cie || location < rows->location))
		fail(rows, DWU_ERR_LOCATION);
	rows->location = location;
}

static __always_inline void advance(struct dwu_rows *rows, u64 delta)
{
	u64 align = rows->fde.cie->code_align;

	if (unlikely((delta | align) > U32_MAX))
		fail(rows, DWU_ERR_LOCATION);
	set_location(rows, rows->location + delta * align);
}

/* A row is mostly stale columns, and a whole copy shows in profiles. */
static void copy_row(struct dwu_row *to, const struct dwu_row *from)
{
	u64 left = from->specified;

	to->cfa = from->cfa;
	to->ra_signed = from->ra_signed;
	to->specified = left;
	while (left) {
		unsigned int column = fls64(left) - 1;

		to->columns[column] = from->columns[column];
		left ^= BIT_ULL(column);
	}
}

static void remember_state(struct dwu_rows *rows)
{
	if (rows->depth == DWU_MAX_STATE_DEPTH)
		fail(rows, DWU_ERR_STATE_DEPTH);
	else
		copy_row(&rows->stack[rows->depth++], &rows->row);
}

static void restore_state(struct dwu_rows *rows)
{
	if (!rows->depth)
		fail(rows, DWU_ERR_STATE_EMPTY);
	else
		copy_row(&rows->row, &rows->stack[--rows->depth]);
	rows->columns_changed = true;
}

/* A register window spills its upper 16 registers at the CFA. */
static void save_window(struct dwu_rows *rows)
{
	for (unsigned int i = 0; i < 16; i++)
		set_column(rows, 16 + i, DWU_AT_OFFSET,
			   i * rows->section->abi->word_size, 0);
}

/* The instructions that begin with a register. */
static void run_register_op(struct dwu_rows *rows, struct dwu_cursor *c, u8 op)
{
	u64 reg = dwu_uleb(c);
	u32 expr;
	u16 size;

	switch (op) {
	case CFA_OFFSET_EXTENDED:
		set_offset(rows, reg, DWU_AT_OFFSET, dwu_uleb(c));
		break;
	case CFA_OFFSET_EXTENDED_SF:
		set_offset(rows, reg, DWU_AT_OFFSET, dwu_sleb(c));
		break;
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		set_offset(rows, reg, DWU_AT_OFFSET, -dwu_uleb(c));
		break;
	case CFA_VAL_OFFSET:
		set_offset(rows, reg, DWU_IS_OFFSET, dwu_uleb(c));
		break;
	case CFA_VAL_OFFSET_SF:
		set_offset(rows, reg, DWU_IS_OFFSET, dwu_sleb(c));
		break;
	case CFA_RESTORE_EXTENDED:
		restore_column(rows, reg);
		break;
	case CFA_UNDEFINED:
		set_column(rows, reg, DWU_UNDEFINED, 0, 0);
		break;
	case CFA_SAME_VALUE:
		set_column(rows, reg, DWU_SAME, 0, 0);
		break;
	case CFA_REGISTER:
		set_column(rows, reg, DWU_IN_REGISTER,
			   min_t(u64, dwu_uleb(c), U16_MAX), 0);
		break;
	case CFA_EXPRESSION:
	case CFA_VAL_EXPRESSION:
		size = read_expr(rows, c, &expr);
		set_column(rows, reg,
			   op == CFA_EXPRESSION ? DWU_AT_EXPR : DWU_IS_EXPR,
			   expr, size);
		break;
	case CFA_DEF_CFA:
		set_cfa_register(rows, reg);
		rows->row.cfa.offset = scale(rows, dwu_uleb(c), 1);
		break;
	case CFA_DEF_CFA_SF:
		set_cfa_register(rows, reg);
		rows->row.cfa.offset =
			scale(rows, dwu_sleb(c), rows->fde.cie->data_align);
		break;
	case CFA_DEF_CFA_REGISTER:
		expect_cfa_register(rows);
		set_cfa_register(rows, reg);
		break;
	default:
		fail(rows, DWU_ERR_OPCODE);
	}
}

static noinline void run_rare_op(struct dwu_rows *rows, struct dwu_cursor *c,
				 u8 op)
{
	const struct dwu_cie *cie = rows->fde.cie;
	struct dwu_cfa *cfa = &rows->row.cfa;
	u64 location = 0;

	/* Some of these copy a row, and the caller can rest only between rows. */
	rows->work += WORK_PER_RARE_OP;
	if (++rows->nr_rare_ops > DWU_MAX_ROW_OPS)
		fail(rows, DWU_ERR_WORK);

	switch (op) {
	case CFA_SET_LOC:
		fail(rows, dwu_read_pointer(rows->section, c, cie->encoding,
					    cie->addr_size, rows->fde.start,
					    &location));
		set_location(rows, location);
		break;
	case CFA_ADVANCE_LOC1:
		advance(rows, dwu_u8(c));
		break;
	case CFA_ADVANCE_LOC2:
		advance(rows, dwu_unsigned(c, 2));
		break;
	case CFA_ADVANCE_LOC4:
		advance(rows, dwu_unsigned(c, 4));
		break;
	case CFA_MIPS_ADVANCE_LOC8:
		advance(rows, dwu_unsigned(c, 8));
		break;
	case CFA_REMEMBER_STATE:
		remember_state(rows);
		break;
	case CFA_RESTORE_STATE:
		restore_state(rows);
		break;
	case CFA_DEF_CFA_OFFSET_SF:
		expect_cfa_register(rows);
		cfa->offset = scale(rows, dwu_sleb(c), cie->data_align);
		break;
	case CFA_DEF_CFA_EXPRESSION:
		cfa->expr_size = read_expr(rows, c, &cfa->expr);
		cfa->how = DWU_IS_EXPR;
		break;
	case CFA_GNU_ARGS_SIZE: /* matters only to landing pads */
		dwu_uleb(c);
		break;
	case CFA_GNU_WINDOW_SAVE:
	case CFA_NEGATE_RA_STATE_WITH_PC:
		if (rows->section->abi->signs_ra)
			rows->row.ra_signed = !rows->row.ra_signed;
		else if (op == CFA_GNU_WINDOW_SAVE)
			save_window(rows);
		else
			fail(rows, DWU_ERR_OPCODE);
		break;
	case CFA_OFFSET_EXTENDED ... CFA_REGISTER:
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_REGISTER:
	case CFA_EXPRESSION ... CFA_DEF_CFA_SF:
	case CFA_VAL_OFFSET ... CFA_VAL_EXPRESSION:
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		run_register_op(rows, c, op);
		break;
	default:
		fail(rows, DWU_ERR_OPCODE);
	}
}

/* Runs until the location moves, the program ends, or there is an error. */
static __always_inline void run(struct dwu_rows *rows,
				struct dwu_cursor *program)
{
	/* A copy whose address goes nowhere can stay in registers. */
	struct dwu_cursor c = { .pos = program->pos, .end = program->end };
	u64 from = rows->location;

	while (dwu_left(&c) && !rows->error) {
		u8 op = *c.pos++;

		/* These few are nine tenths of all CFI. */
		if (op == CFA_DEF_CFA_OFFSET) {
			expect_cfa_register(rows);
			rows->row.cfa.offset = scale(rows, dwu_uleb(&c), 1);
		} else if ((op & ~CFA_OPERAND) == CFA_ADVANCE_LOC) {
			advance(rows, op & CFA_OPERAND);
			if (rows->location != from)
				break;
		} else if (op >= CFA_RESTORE) {
			restore_column(rows, op & CFA_OPERAND);
		} else if (op >= CFA_OFFSET) {
			set_offset(rows, op & CFA_OPERAND, DWU_AT_OFFSET,
				   dwu_uleb(&c));
		} else if (op != CFA_NOP) {
			program->pos = c.pos;
			run_rare_op(rows, program, op);
			c.pos = program->pos;
			c.failed = program->failed;
			if (rows->location != from)
				break;
		}
	}
	program->pos = c.pos;
	if (unlikely(c.failed))
		rows->error = DWU_ERR_TRUNCATED;
}

/* @section must be within DWU_MAX_SECTION_BYTES. */
void dwu_rows_init(struct dwu_rows *rows, const struct dwu_section *section)
{
	rows->section = section;
	rows->initial_cie = section->size;
	rows->work = 0;
	rows->row.not_dwarf = false;
}

static noinline void run_cie(struct dwu_rows *rows, const struct dwu_cie *cie)
{
	struct dwu_cursor program = cie->program;

	rows->row.cfa = (struct dwu_cfa){ .how = DWU_UNSPECIFIED };
	rows->row.ra_signed = false;
	rows->row.specified = 0;
	rows->initial.specified = 0;

	rows->work += dwu_left(&program);
	rows->nr_rare_ops = 0;
	rows->in_cie = true;
	run(rows, &program);
	rows->in_cie = false;

	copy_row(&rows->initial, &rows->row);
	/* State that a CIE remembers is not in the copy, so run it each time. */
	rows->initial_cie = rows->error || rows->depth ? rows->section->size :
							 cie->offset;
}

/* Nothing of the previous FDE survives, however that one ended. */
void dwu_rows_start(struct dwu_rows *rows, const struct dwu_fde *fde)
{
	rows->fde = *fde;
	rows->location = fde->start;
	rows->end = fde->start;
	rows->error = DWU_OK;
	rows->oddities = 0;
	rows->depth = 0;

	if (rows->initial_cie == fde->cie->offset)
		copy_row(&rows->row, &rows->initial);
	else
		run_cie(rows, fde->cie);
	rows->row.signal = fde->cie->signal_frame;
	rows->row.ra_register = min_t(u64, fde->cie->ra_column, U16_MAX);
}

/* The rest of the program applies to no code, but it may still be broken. */
static noinline void finish(struct dwu_rows *rows)
{
	while (dwu_left(&rows->fde.program) && !rows->error)
		run(rows, &rows->fde.program);
	if (rows->location > rows->end)
		rows->oddities |= DWU_ODD_PAST_END;
}

/**
 * dwu_rows_next() - move to the FDE's next row
 * @rows: the interpreter
 *
 * Rows are never empty, and together they cover the FDE exactly.
 *
 * Return: false after the last row, or with @rows->error set. In that case the
 * FDE's earlier rows are not to be trusted either.
 */
bool dwu_rows_next(struct dwu_rows *rows)
{
	u64 fde_end = rows->fde.start + rows->fde.size;

	rows->nr_rare_ops = 0;
	if (rows->end == fde_end) {
		finish(rows);
		return false;
	}

	rows->start = rows->end;
	rows->columns_changed = rows->start == rows->fde.start;
	run(rows, &rows->fde.program);
	if (rows->location == rows->start || rows->location > fde_end)
		rows->end = fde_end;
	else
		rows->end = rows->location;

	if (unlikely(rows->row.cfa.how == DWU_UNSPECIFIED) &&
	    dwu_row_column(&rows->row, DWU_COLUMN_RA).how != DWU_UNDEFINED)
		fail(rows, DWU_ERR_NO_CFA);
	return !rows->error;
}
