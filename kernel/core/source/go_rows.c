// SPDX-License-Identifier: GPL-2.0
#include "core/source/go_rows.h"

#define WORD 8

static bool has_name(const struct dwu_gopclntab *go,
		     const struct dwu_go_func *func, const char *name)
{
	struct dwu_cursor c = dwu_go_at(go, go->names, func->name);

	return dwu_left(&c) > strlen(name) &&
	       !memcmp(c.pos, name, strlen(name) + 1);
}

/*
 * Go's signal handler enters these by pushing the interrupted PC, as if the
 * instruction there had made a call.
 */
static bool is_entered_by_signal(const struct dwu_gopclntab *go,
				 const struct dwu_go_func *func)
{
	return has_name(go, func, "runtime.asyncPreempt") ||
	       has_name(go, func, "runtime.sigpanic");
}

/* Go's other top frames, such as mstart(), have callers that we can find. */
static bool is_outermost(const struct dwu_gopclntab *go,
			 const struct dwu_go_func *func)
{
	return func->flags & DWU_GO_TOP_FRAME &&
	       (has_name(go, func, "runtime.goexit") ||
		has_name(go, func, "runtime.rt0_go"));
}

/**
 * dwu_go_add_rows() - add one function's rows, and the gap after them
 * @b: the builder, which has nothing above the function's start
 * @go: the table
 * @func: the function
 * @text: the builder's offset for @go->text
 * @nr_rows: counts the rows
 *
 * A function that switches stacks, or that may have no caller, stays a gap.
 *
 * Return: %DWU_OK, or an error that costs the whole file.
 */
enum dwu_error dwu_go_add_rows(struct dwu_builder *b,
			       const struct dwu_gopclntab *go,
			       const struct dwu_go_func *func, u32 text,
			       u32 *nr_rows)
{
	const struct dwu_abi *abi = b->dict.format.abi;
	struct dwu_go_values sp = dwu_go_values(go, func, func->sp);
	enum dwu_error error = DWU_OK;
	u64 end = func->start;
	struct dwu_row row = {
		.cfa = { .how = DWU_IN_REGISTER, .reg = abi->sp },
		.signal = is_entered_by_signal(go, func),
		.not_dwarf = true,
		.columns[DWU_COLUMN_RA] = { -WORD, .how = DWU_AT_OFFSET },
	};

	if (is_outermost(go, func))
		row.columns[DWU_COLUMN_RA] =
			(struct dwu_column){ .how = DWU_UNDEFINED };
	else if (func->flags & (DWU_GO_TOP_FRAME | DWU_GO_WRITES_SP))
		return DWU_OK;
	row.columns[abi->fp] =
		(struct dwu_column){ -2 * WORD, .how = DWU_AT_OFFSET };

	dwu_builder_rewind(b, text + func->start);
	while (!error && end < func->end && dwu_go_next_value(&sp) &&
	       sp.value >= 0) {
		/* Whenever there is a frame, its first word has the old FP. */
		row.specified = BIT_ULL(DWU_COLUMN_RA) |
				(sp.value ? BIT_ULL(abi->fp) : 0);
		row.cfa.offset = (u32)sp.value + WORD;
		error = dwu_builder_add(b, text + sp.start,
					dwu_builder_rule(b, &row, true));
		end = min_t(u64, sp.end, func->end);
		++*nr_rows;
	}
	return error ?: dwu_builder_add(b, text + end, DWU_GAP);
}
