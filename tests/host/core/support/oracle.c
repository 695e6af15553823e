// SPDX-License-Identifier: GPL-2.0
#include "support/oracle.h"

#include <assert.h>

struct placed_fde {
	u64 offset;
	u64 size;
	size_t record;
};

struct oracle {
	const struct dwu_job *job;
	const struct dwu_table *table;
	struct dwu_reader reader;
	struct dwu_fde fde;
	struct dwu_rows rows;
	u64 checked_to;
	u32 nr_rows;
	u32 nr_dropped;
};

static bool is_expr(unsigned int how)
{
	return how == DWU_AT_EXPR || how == DWU_IS_EXPR;
}

static void check_expr_shape(const struct dwu_table *table, u32 expr)
{
	struct dwu_cursor code = dwu_table_expr(table, expr);

	assert(dwu_left(&code) <= DWU_MAX_EXPR_BYTES);
	assert(code.end <= (const u8 *)table + table->bytes);
}

/* The hot loop goes by these fields alone, and trusts them to be in the frame. */
static void check_plain(const struct dwu_abi *abi, const struct dwu_rule *rule,
			const struct dwu_save *const *saves)
{
	const struct dwu_save *ra = saves[DWU_COLUMN_RA], *fp = saves[abi->fp];
	int fp_offset = rule->fp_offset & ~(DWU_FROM_FP | DWU_NOT_DWARF);

	assert(!rule->signal && !rule->cfa_is_expr);
	assert(rule->cfa_reg ==
	       (rule->fp_offset & DWU_FROM_FP ? abi->fp : abi->sp));
	assert(rule->cfa_offset == (u16)rule->cfa_offset);
	assert(ra->how == DWU_AT_OFFSET && ra->value == rule->ra_offset);
	assert(rule->ra_offset <= -abi->word_size);
	assert(fp_offset <= 0);
	if (rule->cfa_reg == abi->sp)
		assert(rule->cfa_offset +
			       min_t(int, fp_offset, rule->ra_offset) >=
		       0);
	if (fp_offset)
		assert(fp->how == DWU_AT_OFFSET && fp->value == fp_offset);
	else
		assert(!fp || fp->how == DWU_SAME);
}

/* As above. The bytes are spelt out, so as not to share the builder's mistakes. */
static void check_realigned(const struct dwu_table *table,
			    const struct dwu_rule *rule,
			    const struct dwu_save *const *saves)
{
	const struct dwu_abi *abi = table->abi;
	const struct dwu_save *ra = saves[DWU_COLUMN_RA], *fp = saves[abi->fp];
	int slot = rule->ra_offset - DWU_REALIGNED;
	struct dwu_cursor code;

	assert(rule->kind == DWU_RULE_GENERAL && !rule->fp_offset);
	assert(rule->cfa_is_expr && !rule->signal && !saves[abi->sp]);
	assert(slot < 0 && slot % abi->word_size == 0);
	assert(ra->how == DWU_AT_OFFSET && ra->value == -abi->word_size);

	code = dwu_table_expr(table, rule->cfa_offset);
	assert(dwu_u8(&code) == 0x70 + abi->fp && dwu_sleb(&code) == slot);
	assert(dwu_u8(&code) == 0x06 && !dwu_left(&code));
	assert(fp && fp->how == DWU_AT_EXPR);
	code = dwu_table_expr(table, fp->value);
	assert(dwu_u8(&code) == 0x70 + abi->fp && !dwu_sleb(&code));
	assert(!code.failed && !dwu_left(&code));
}

/* Fills in @saves, by column. */
static void check_rule_shape(const struct dwu_table *table,
			     const struct dwu_rule *rule,
			     const struct dwu_save **saves)
{
	const struct dwu_save *save;

	if (rule->ra_offset == -1)
		assert(rule->fp_offset == rule->kind << 1);
	if (rule->kind == DWU_RULE_NO_CFI) {
		assert(rule->ra_offset == -1);
		return;
	}

	if (rule->cfa_is_expr)
		check_expr_shape(table, rule->cfa_offset);
	else
		assert(rule->cfa_reg < table->abi->nr_regs);
	dwu_for_each_save(save, table, rule) {
		assert(save->column < table->abi->nr_regs ||
		       save->column == DWU_COLUMN_RA);
		assert(!saves[save->column] && !saves[DWU_COLUMN_RA]);
		saves[save->column] = save;
		if (is_expr(save->how))
			check_expr_shape(table, save->value);
	}
	assert((saves[DWU_COLUMN_RA]->how == DWU_UNDEFINED) ==
	       (rule->kind == DWU_RULE_OUTERMOST));
	if (rule->kind == DWU_RULE_PLAIN)
		check_plain(table->abi, rule, saves);
	else if (rule->ra_offset != -1)
		check_realigned(table, rule, saves);
}

void check_table_shape(const struct dwu_table *table)
{
	const struct dwu_rule *last = NULL;

	for (u64 i = 0; i <= table->size; i += table->size / 64 + 1) {
		const struct dwu_save *saves[DWU_NR_COLUMNS] = {};
		const struct dwu_rule *rule;

		rule = dwu_table_lookup(table, table->base + i);
		if (rule != last)
			check_rule_shape(table, rule, saves);
		last = rule;
	}
}

static void check_expr(struct oracle *o, u32 expr, u32 offset, u16 size)
{
	struct dwu_cursor code = dwu_table_expr(o->table, expr);

	assert(dwu_left(&code) == size);
	assert(!memcmp(code.pos, o->job->section.data + offset, size));
}

static struct dwu_column expected_column(struct oracle *o, unsigned int column)
{
	struct dwu_column want = dwu_row_column(&o->rows.row, column);
	const struct dwu_cfa *cfa = &o->rows.row.cfa;

	if (column == DWU_COLUMN_RA) {
		if (want.how == DWU_UNSPECIFIED || want.how == DWU_SAME) {
			want.how = DWU_IN_REGISTER;
			want.value = min_t(u64, o->fde.cie->ra_column, U16_MAX);
		}
	} else if (o->job->no_red_zone && want.how == DWU_AT_OFFSET &&
		   cfa->how == DWU_IN_REGISTER &&
		   cfa->reg == o->table->abi->sp &&
		   want.value < -(s64)cfa->offset) {
		want.how = DWU_UNSPECIFIED;
	}
	return want;
}

static void check_rule(struct oracle *o, const struct dwu_rule *rule)
{
	const struct dwu_save *saves[DWU_NR_COLUMNS] = {};
	const struct dwu_cfa *cfa = &o->rows.row.cfa;

	assert(rule->kind < DWU_RULE_NO_CFI);
	check_rule_shape(o->table, rule, saves);
	assert(rule->signal == o->fde.cie->signal_frame);
	assert(rule->cfa_is_expr == (cfa->how == DWU_IS_EXPR));
	if (rule->cfa_is_expr)
		check_expr(o, rule->cfa_offset, cfa->expr, cfa->expr_size);
	else
		assert(rule->cfa_reg == cfa->reg &&
		       rule->cfa_offset == cfa->offset);

	for (unsigned int i = 0; i < DWU_NR_COLUMNS; i++) {
		struct dwu_column want;

		if (!saves[i] && !(o->rows.row.specified & BIT_ULL(i)))
			continue;
		want = expected_column(o, i);
		assert(want.how == (saves[i] ? saves[i]->how : 0));
		if (is_expr(want.how))
			check_expr(o, saves[i]->value, want.value,
				   want.expr_size);
		else if (saves[i])
			assert(saves[i]->value == want.value);
	}
}

/* Returns the one rule that holds from where the last check ended to @end. */
static const struct dwu_rule *rule_up_to(struct oracle *o, u64 end)
{
	u64 start = o->checked_to;
	const struct dwu_rule *rule = dwu_table_lookup(o->table, start);

	assert(dwu_table_lookup(o->table, (start + end) / 2) == rule);
	assert(dwu_table_lookup(o->table, end - 1) == rule);
	o->checked_to = end;
	return rule;
}

static void check_gap(struct oracle *o, u64 end)
{
	u64 start = o->checked_to;

	if (start == end)
		return;
	assert(dwu_table_lookup(o->table, start)->kind == DWU_RULE_NO_CFI);
	assert(dwu_table_lookup(o->table, end - 1)->kind == DWU_RULE_NO_CFI);
	o->checked_to = end;
}

/* Starts afresh, so that nothing cached from another FDE is relied on. */
static void start_fde(struct oracle *o, size_t record)
{
	enum dwu_error error;

	dwu_reader_init(&o->reader, &o->job->section);
	dwu_reader_seek(&o->reader, record);
	dwu_reader_next(&o->reader, &o->fde, &error);
	assert(!error);
	dwu_rows_init(&o->rows, &o->job->section);
	dwu_rows_start(&o->rows, &o->fde);
}

static bool is_sound(struct oracle *o, size_t record)
{
	u64 end;

	start_fde(o, record);
	for (end = o->fde.start; dwu_rows_next(&o->rows); end = o->rows.end)
		assert(o->rows.start == end && o->rows.end > end);
	assert(o->rows.error || end == o->fde.start + o->fde.size);
	return !o->rows.error;
}

static void check_fde(struct oracle *o, const struct placed_fde *fde, u64 size)
{
	const struct dwu_job *job = o->job;
	u64 bias, limit, end;

	check_gap(o, fde->offset);
	start_fde(o, fde->record);
	bias = fde->offset - o->fde.start;
	limit = o->fde.start + size;

	while (dwu_rows_next(&o->rows) && o->rows.start < limit) {
		u64 row_end = min(o->rows.end, limit);

		o->nr_rows++;
		for (u64 at = o->rows.start; at < row_end; at = end) {
			end = row_end;
			if (!job->trusts ||
			    job->trusts(job->ctx, &o->rows.row, at, &end))
				check_rule(o, rule_up_to(o, end + bias));
			else
				check_gap(o, end + bias);
		}
	}
}

static bool place(struct oracle *o, struct placed_fde *placed)
{
	const struct dwu_fde *fde = &o->fde;

	for (unsigned int i = 0; i < o->job->nr_spans; i++) {
		const struct dwu_span *span = &o->job->spans[i];
		u64 within = fde->start - span->addr;

		if (within >= span->size)
			continue;
		*placed = (struct placed_fde){ span->offset + within, fde->size,
					       fde->offset };
		o->nr_dropped += fde->size > span->size - within;
		return fde->size <= span->size - within;
	}
	o->nr_dropped += !o->job->partial;
	return false;
}

static int by_offset(const void *left, const void *right)
{
	const struct placed_fde *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return a->record < b->record ? -1 : 1;
}

void check_table(const struct dwu_job *job, const struct dwu_table *table)
{
	struct placed_fde *fdes;
	enum dwu_error error;
	size_t count = 0;
	struct oracle o;

	o.job = job;
	o.table = table;
	o.checked_to = o.nr_rows = o.nr_dropped = 0;
	fdes = calloc(job->section.size / 8 + 1, sizeof(*fdes));

	dwu_reader_init(&o.reader, &job->section);
	while (dwu_reader_next(&o.reader, &o.fde, &error))
		if (error)
			o.nr_dropped++;
		else if (o.fde.size && place(&o, &fdes[count]))
			count++;
	qsort(fdes, count, sizeof(*fdes), by_offset);

	for (size_t i = 0; i < count; i++) {
		u64 size = fdes[i].size;
		size_t next = i;

		if (fdes[i].offset < o.checked_to ||
		    !is_sound(&o, fdes[i].record)) {
			o.nr_dropped++;
			continue;
		}
		while (next < count && fdes[next].offset == fdes[i].offset)
			next++;
		if (next < count)
			size = min(size, fdes[next].offset - fdes[i].offset);
		o.nr_dropped += size < fdes[i].size;
		check_fde(&o, &fdes[i], size);
	}
	check_gap(&o, U64_MAX);
	assert(table->nr_rows == o.nr_rows);
	assert(table->nr_dropped == o.nr_dropped);
	free(fdes);
}
