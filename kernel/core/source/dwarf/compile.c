// SPDX-License-Identifier: GPL-2.0
/*
 * Two passes over the section: the first finds and sorts the FDEs, the second
 * runs them in the order of their code. Both take time linear in its size.
 */
#include "core/source/dwarf/compile.h"

#include "core/source/go_rows.h"

#define WORK_PER_BYTE 32
#define WORK_FOR_FREE (1 << 20)
#define STEPS_PER_PAUSE 1024

struct compiler {
	const struct dwu_job *job;
	struct dwu_reader reader;
	/* (offset of the code, offset of the record) */
	struct dwu_pairs fdes;
	u32 nr_rows;
	u32 nr_dropped;
	enum dwu_error first_error;
	u32 first_error_offset;
	u32 steps;
	struct dwu_builder builder;
	struct dwu_rows rows;
};

static void report(struct compiler *c, const struct dwu_fde *fde,
		   enum dwu_error error)
{
	if (!c->nr_dropped++) {
		c->first_error = error;
		c->first_error_offset = fde->offset;
	}
	if (c->job->report)
		c->job->report(c->job->ctx, fde, error);
}

/* Called for each record and row, so that no input keeps the CPU for long. */
static __always_inline enum dwu_error take_step(struct compiler *c)
{
	const struct dwu_job *job = c->job;

	if (likely(++c->steps % STEPS_PER_PAUSE))
		return DWU_OK;
	if (c->builder.dict.work + c->rows.work >
	    (u64)job->section.size * WORK_PER_BYTE + WORK_FOR_FREE)
		return DWU_ERR_WORK;
	if (job->keep_going && !job->keep_going(job->ctx))
		return DWU_ERR_CANCELLED;
	return c->builder.dict.error;
}

static const struct dwu_span *find_span(const struct dwu_job *job, u64 addr)
{
	unsigned int low = 0, high = job->nr_spans;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;
		const struct dwu_span *span = &job->spans[middle];

		if (addr < span->addr)
			high = middle;
		else if (addr - span->addr >= span->size)
			low = middle + 1;
		else
			return span;
	}
	return NULL;
}

static enum dwu_error list_fde(struct compiler *c, const struct dwu_fde *fde)
{
	const struct dwu_span *span = find_span(c->job, fde->start);
	u64 within;

	if (!fde->size || (!span && c->job->partial))
		return DWU_OK;
	if (!span)
		return DWU_ERR_OUTSIDE;

	within = fde->start - span->addr;
	if (fde->size > span->size - within)
		return DWU_ERR_OUTSIDE;
	if (!dwu_pairs_add(&c->fdes, span->offset + within, fde->offset))
		return DWU_ERR_MEMORY;
	return DWU_OK;
}

static enum dwu_error list_fdes(struct compiler *c)
{
	enum dwu_error error;
	struct dwu_fde fde;

	while (dwu_reader_next(&c->reader, &fde, &error)) {
		error = take_step(c) ?: error ?: list_fde(c, &fde);
		if (dwu_error_is_fatal(error))
			return error;
		if (error)
			report(c, &fde, error);
	}
	return dwu_pairs_sort(&c->fdes) ? DWU_OK : DWU_ERR_MEMORY;
}

/* Emits the current row up to @limit; @bias turns addresses into offsets. */
static enum dwu_error emit_row(struct compiler *c, u64 bias, u64 limit)
{
	u32 rule = dwu_builder_rule(&c->builder, &c->rows.row,
				    c->rows.columns_changed);
	const struct dwu_job *job = c->job;
	u64 start = c->rows.start, end;
	enum dwu_error error = DWU_OK;
	bool trusted;

	if (!job->trusts)
		return dwu_builder_add(&c->builder, start + bias, rule);

	for (limit = min(limit, c->rows.end); start < limit && !error;
	     start = end) {
		end = limit;
		trusted = job->trusts(job->ctx, &c->rows.row, start, &end);
		error = take_step(c) ?:
				       dwu_builder_add(&c->builder, start + bias,
						       trusted ? rule : DWU_GAP);
	}
	return error;
}

/* Emits @size bytes of @fde at @offset, and the gap after them; or nothing. */
static enum dwu_error emit_fde(struct compiler *c, const struct dwu_fde *fde,
			       u32 offset, u32 size)
{
	u64 limit = fde->start + size;
	enum dwu_error error = DWU_OK;
	u32 nr_rows = 0;

	/* The gap after the previous FDE may turn out to be empty. */
	dwu_builder_rewind(&c->builder, offset);

	dwu_rows_start(&c->rows, fde);
	while (!error && dwu_rows_next(&c->rows)) {
		error = take_step(c);
		if (!error && c->rows.start < limit) {
			error = emit_row(c, offset - fde->start, limit);
			nr_rows++;
		}
	}
	error = error ?: c->rows.error;
	if (error) {
		dwu_builder_rewind(&c->builder, offset);
		return dwu_builder_add(&c->builder, offset, DWU_GAP) ?: error;
	}
	c->nr_rows += nr_rows;
	return dwu_builder_add(&c->builder, offset + size, DWU_GAP);
}

/* Returns where Go's code begins, as an offset; or %U32_MAX if there is none. */
static u32 find_go(const struct dwu_job *job, u64 *room)
{
	const struct dwu_span *span = job->go ? find_span(job, job->go->text) :
						NULL;

	if (!span)
		return U32_MAX;
	*room = span->size - (job->go->text - span->addr);
	return span->offset + span->size - *room;
}

/* Emits Go's functions, up to the first that is out of place. */
static enum dwu_error emit_go(struct compiler *c, u32 *done_to)
{
	const struct dwu_gopclntab *go = c->job->go;
	enum dwu_error error = DWU_OK;
	struct dwu_go_func func;
	u64 room = 0, end = 0;
	u32 offset = find_go(c->job, &room);

	dwu_builder_rewind(&c->builder, offset);
	for (u64 i = 0; !error && dwu_go_func(go, i, &func) &&
			func.start >= end && func.end <= room;
	     i++) {
		error = take_step(c) ?:
				dwu_go_add_rows(&c->builder, go, &func, offset,
						&c->nr_rows);
		end = func.end;
	}
	*done_to = offset + end;
	return error;
}

/*
 * Where FDEs overlap, the one that starts later takes over, as it would in the
 * search of .eh_frame_hdr. Of two with one start, the first sound one wins.
 */
static enum dwu_error emit_fdes(struct compiler *c)
{
	const struct dwu_pair *fdes = c->fdes.items;
	u64 room;
	u32 next = 0, done_to = 0, go_at = find_go(c->job, &room);
	enum dwu_error error;
	struct dwu_fde fde;

	for (u32 i = 0; i < c->fdes.count; i++) {
		u32 offset = fdes[i].key, size;

		if (offset >= go_at) {
			go_at = U32_MAX;
			error = emit_go(c, &done_to);
			if (error)
				return error;
		}

		/* Only memory that changes under us can fail a second time. */
		dwu_reader_seek(&c->reader, fdes[i].value);
		if (!dwu_reader_next(&c->reader, &fde, &error) || error)
			return DWU_ERR_READ;

		while (next < c->fdes.count && fdes[next].key <= offset)
			next++;
		size = fde.size;
		if (next < c->fdes.count)
			size = min(size, fdes[next].key - offset);

		error = take_step(c);
		if (!error && offset < done_to)
			error = DWU_ERR_OVERLAP;
		error = error ?: emit_fde(c, &fde, offset, size);
		if (dwu_error_is_fatal(error))
			return error;
		if (!error)
			done_to = offset + size;
		if (error || size < fde.size)
			report(c, &fde, error ?: DWU_ERR_OVERLAP);
	}
	return go_at == U32_MAX ? DWU_OK : emit_go(c, &done_to);
}

static enum dwu_error run(struct compiler *c, struct dwu_table **result)
{
	const struct dwu_section *section = &c->job->section;
	const struct dwu_format format = {
		.abi = section->abi,
		.exprs = section->data,
		.big_endian = section->big_endian,
		.no_red_zone = c->job->no_red_zone,
	};
	struct dwu_table *table;
	enum dwu_error error;

	error = dwu_builder_init(&c->builder, &format) ?: list_fdes(c);
	if (error)
		return error;
	/* Compilers spend 5 to 10 bytes on a row, so this seldom grows. */
	if (!dwu_pairs_reserve(&c->builder.ranges,
			       min_t(size_t, section->size / 5,
				     c->fdes.count * (size_t)16)))
		return DWU_ERR_MEMORY;
	error = emit_fdes(c);
	if (error)
		return error;

	dwu_pairs_deinit(&c->fdes);
	error = dwu_builder_finish(&c->builder, &table);
	if (error)
		return error;
	table->nr_rows = c->nr_rows;
	table->nr_dropped = c->nr_dropped;
	table->first_error = c->first_error;
	table->first_error_offset = c->first_error_offset;
	*result = table;
	return DWU_OK;
}

/**
 * dwu_compile() - compile a section of CFI
 * @job: what to compile
 * @table: the result, for dwu_table_free(). It refers to nothing in @job.
 *
 * A bad record is reported and leaves a gap, and is not a failure.
 *
 * Return: %DWU_OK, or an error that costs the whole file.
 */
enum dwu_error dwu_compile(const struct dwu_job *job, struct dwu_table **table)
{
	enum dwu_error error;
	struct compiler *c;

	if (job->section.size > DWU_MAX_SECTION_BYTES)
		return DWU_ERR_SECTION_SIZE;
	for (unsigned int i = 0; i < job->nr_spans; i++)
		if (job->spans[i].offset > DWU_MAX_CODE_BYTES ||
		    job->spans[i].size >
			    DWU_MAX_CODE_BYTES - job->spans[i].offset)
			return DWU_ERR_CODE_SIZE;

	c = dwu_alloc(sizeof(*c));
	if (!c)
		return DWU_ERR_MEMORY;
	memset(c, 0, offsetof(struct compiler, builder));
	c->job = job;
	dwu_reader_init(&c->reader, &job->section);
	dwu_rows_init(&c->rows, &job->section);

	error = run(c, table);

	dwu_builder_deinit(&c->builder);
	dwu_pairs_deinit(&c->fdes);
	dwu_free(c);
	return error;
}
