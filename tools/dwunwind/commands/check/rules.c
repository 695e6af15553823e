// SPDX-License-Identifier: GPL-2.0
/* Rules that the module accepts, but that are unlikely to be what was meant. */
#include "core/source/dwarf/expr.h"
#include "findings.h"

/* What every register and word of memory holds in the trial of an expression */
#define ANY_VALUE 0x10000

struct audit {
	struct report *report;
	const struct cfi *cfi;
	struct dwu_fde fde;
	/* A bit for each kind of warning that this FDE has had */
	u64 warned;
	/* Its expressions before this offset have been tried. */
	u32 tried_to;
	struct dwu_rows rows;
};

static void warn(struct audit *a, enum finding_kind kind, const char *cause)
{
	struct finding f = { kind, a->rows.start, 0, a->cfi, a->fde.offset };
	u64 bit = BIT_ULL(kind - FINDING_FIRST_WARNING);

	if (!(a->warned & bit))
		report_add(a->report, f, "%s", cause);
	a->warned |= bit;
}

static bool any_register(void *ctx, u64 reg, u64 *value)
{
	*value = ANY_VALUE;
	return true;
}

static bool any_memory(void *ctx, u64 addr, unsigned int size, u64 *value)
{
	*value = size < 4 ? 1 : ANY_VALUE;
	return true;
}

/* Returns the offset of the expression's end. */
static u32 try_expression(struct audit *a, u32 offset, u16 size, const u64 *cfa)
{
	const struct dwu_section *section = &a->cfi->section;
	unsigned int steps = DWU_MAX_EXPR_STEPS;
	struct dwu_expr_env env = { any_register, any_memory, NULL, &steps,
				    section->abi->word_size };
	struct dwu_cursor code =
		dwu_cursor(section->data + offset, size, section->big_endian);
	u64 result;

	if (offset >= a->tried_to &&
	    dwu_expr_eval(&env, code, cfa, &result) == DWU_EXPR_INVALID)
		warn(a, FINDING_BAD_EXPR,
		     "expression is malformed, or has an operation that CFI may not use");
	return offset + size;
}

static void audit_expressions(struct audit *a, const struct dwu_row *row)
{
	u64 left = a->rows.columns_changed ? row->specified : 0;
	const u64 cfa = ANY_VALUE;
	u32 end = a->tried_to;

	if (row->cfa.how == DWU_IS_EXPR)
		end = max(end, try_expression(a, row->cfa.expr,
					      row->cfa.expr_size, NULL));
	for (; left; left &= left - 1) {
		const struct dwu_column *c =
			&row->columns[__builtin_ctzll(left)];

		if (c->how == DWU_AT_EXPR || c->how == DWU_IS_EXPR)
			end = max(end, try_expression(a, c->value, c->expr_size,
						      &cfa));
	}
	a->tried_to = end;
}

static void audit_row(struct audit *a, const struct dwu_row *row)
{
	struct dwu_column ra = dwu_row_column(row, DWU_COLUMN_RA);
	const struct dwu_abi *abi = a->cfi->section.abi;
	s64 offset = row->cfa.offset;

	if (ra.how == DWU_UNDEFINED)
		return;
	if (a->rows.oddities & DWU_ODD_CFA_AFTER_EXPR)
		warn(a, FINDING_CFA_AFTER_EXPR,
		     "the CFA's register or offset is changed while it is an expression");
	/* Where the column is a link register, no rule means "still there". */
	if ((ra.how == DWU_UNSPECIFIED || ra.how == DWU_SAME) &&
	    (a->fde.cie->ra_column >= abi->nr_regs ||
	     a->fde.cie->ra_column == abi->pc))
		warn(a, FINDING_NO_RA,
		     "no rule says where the return address is");
	audit_expressions(a, row);

	if (row->cfa.how != DWU_IN_REGISTER || row->cfa.reg != abi->sp)
		return;
	if (offset < 0)
		warn(a, FINDING_CFA_BELOW_SP,
		     "the CFA is below the stack pointer");
	else if (ra.how == DWU_AT_OFFSET && offset + ra.value < 0 &&
		 abi == &dwu_abi_x86)
		warn(a, FINDING_CFA_BELOW_SP,
		     "the CFA puts the return address below the stack pointer");
	if (offset & (abi->word_size - 1))
		warn(a, FINDING_MISALIGNED,
		     "the CFA is not a whole number of words from the stack pointer");
}

/* Returns false if the module will drop the FDE. */
static bool audit_fde(struct audit *a)
{
	struct finding f = { DWU_ERR_OUTSIDE, a->fde.start, 0, a->cfi,
			     a->fde.offset };

	/* The module sees segments, which may hold data too. */
	if (!binary_code_at(a->report->binary, a->fde.start))
		report_add(a->report, f, "FDE starts in no executable section");

	a->warned = 0;
	a->tried_to = 0;
	dwu_rows_start(&a->rows, &a->fde);
	while (dwu_rows_next(&a->rows))
		audit_row(a, &a->rows.row);
	if (a->rows.oddities & DWU_ODD_PAST_END && !a->rows.error)
		warn(a, FINDING_PAST_END,
		     "instructions go on past the end of the FDE's code");
	return !a->rows.error;
}

void check_rules(struct report *report, const struct cfi *cfi,
		 struct fde_list *sound)
{
	struct dwu_reader reader;
	enum dwu_error error;
	struct audit *a;

	if (cfi->section.size > DWU_MAX_SECTION_BYTES)
		return;
	a = xcalloc(1, sizeof(*a));
	a->report = report;
	a->cfi = cfi;
	dwu_reader_init(&reader, &cfi->section);
	dwu_rows_init(&a->rows, &cfi->section);
	while (dwu_reader_next(&reader, &a->fde, &error)) {
		report->nr_fdes++;
		if (!error && fde_list_add(sound, cfi, &a->fde) &&
		    !audit_fde(a))
			sound->count--;
	}
	fde_list_finish(sound);
	free(a);
}
