// SPDX-License-Identifier: GPL-2.0
#include "request.h"

#include "orctable.h"

struct trial {
	struct orc_table *orc;
	struct request result;
};

/* Rows come in the order of their addresses, so the ranges do too. */
static bool note_distrusted(void *ctx, const struct dwu_row *row, u64 start,
			    u64 *end)
{
	struct trial *trial = ctx;
	struct request *r = &trial->result;
	struct dwunwind_range *last =
		r->nr_distrusted ? &r->distrusted[r->nr_distrusted - 1] : NULL;

	if (!orc_table_objects(trial->orc, &row->cfa, start, end))
		return true;
	if (last && start <= last->end) {
		last->start = min(last->start, start);
		last->end = max(last->end, *end);
	} else {
		*array_add(r->distrusted, r->nr_distrusted) =
			(struct dwunwind_range){ start, *end };
	}
	return false;
}

/* Compiles @cfi as the module will, and keeps it if it is the best so far. */
static enum dwu_error try_cfi(struct request *request, const struct cfi *cfi,
			      struct orc_table *orc)
{
	struct dwu_span *spans = xcalloc(request->nr_spans, sizeof(*spans));
	struct trial trial = { orc, *request };
	struct dwu_job job = {
		.section = cfi->section,
		.spans = spans,
		.nr_spans = request->nr_spans,
		.partial = true,
		.no_red_zone = true,
		.trusts = note_distrusted,
		.ctx = &trial,
	};
	struct dwu_table *table = NULL;
	enum dwu_error error;
	u64 offset = 0;

	for (size_t i = 0; i < request->nr_spans; offset += spans[i++].size)
		spans[i] = (struct dwu_span){ request->spans[i].addr,
					      request->spans[i].size, offset };
	trial.result.distrusted = NULL;
	trial.result.nr_distrusted = 0;
	error = dwu_compile(&job, &table);

	if (!error && table->nr_rows > request->nr_rows) {
		swap(*request, trial.result);
		request->cfi = cfi;
		request->nr_rows = table->nr_rows;
		request->nr_dropped = table->nr_dropped;
	} else if (!error && !table->nr_rows) {
		error = table->first_error;
	}
	dwu_table_free(table);
	free(trial.result.distrusted);
	free(spans);
	return error;
}

bool request_init(struct request *request, struct binary *b, bool keeps_exit)
{
	enum dwu_error error = DWU_OK;
	struct elf_file *file = &b->file;
	struct orc_table orc;
	const char *why;

	*request = (struct request){};
	if (!binary_is_kernel(b))
		return elf_file_fail(
			file,
			"neither a vmlinux nor a kernel module; the module reads the CFI of programs by itself");
	if (b->kind == BINARY_MODULE && !*b->module)
		return elf_file_fail(
			file,
			"this debug file leaves out the module's name; give the stripped module that it belongs to");
	if (!file->build_id.size)
		return elf_file_fail(
			file,
			"no build ID to match with the running kernel; link it with --build-id");
	if (!request_find_spans(request, b, keeps_exit))
		return false;
	why = orc_table_init(&orc, b);
	if (why)
		return why != file->error && elf_file_fail(file, "%s", why);

	/* The module takes one section: the fuller, if there are two. */
	for (size_t i = 0; i < b->nr_cfi; i++)
		error = try_cfi(request, &b->cfi[i], &orc) ?: error;
	orc_table_deinit(&orc);
	if (error && !request->cfi)
		return elf_file_fail(
			file, "no usable CFI (%s: %s); see 'dwunwind check'",
			dwu_error_name(error), dwu_error_text(error));
	return true;
}

void request_deinit(struct request *request)
{
	free(request->spans);
	free(request->distrusted);
}
