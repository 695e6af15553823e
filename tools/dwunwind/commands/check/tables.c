// SPDX-License-Identifier: GPL-2.0
/* Runs the module's own code on a file, and reports what that drops. */
#include "core/source/elf.h"
#include "findings.h"
#include "file/orctable.h"
#include "file/request.h"

struct trial {
	struct report *report;
	const struct cfi *cfi;
	struct orc_table orc;
	/* The contradiction that the next row may extend */
	struct finding open;
	struct dwu_cfa cfa;
	const struct orc_entry *entry;
};

static void report_record(void *ctx, const struct dwu_fde *fde,
			  enum dwu_error error)
{
	struct trial *t = ctx;
	struct finding f = { error, fde->start, 0, t->cfi, fde->offset };

	report_add(t->report, f, "%s", dwu_error_text(error));
}

static void close_contradiction(struct trial *t)
{
	const char *reg = t->cfa.reg == dwu_abi_x86.sp ? "rsp" : "rbp";
	struct finding f = t->open;

	if (!f.size)
		return;
	t->open.size = 0;
	if (t->report->binary->extracted)
		report_add(
			t->report, f,
			"for %llu byte%s CFI contradicted the original file's ORC",
			f.size, plural(f.size));
	else if (t->entry->base == DWU_ORC_SWITCHED)
		report_add(
			t->report, f,
			"for %llu byte%s the code is on another stack, and CFI describes the old one",
			f.size, plural(f.size));
	else if (t->entry->base == DWU_ORC_NOT_CALLED)
		report_add(
			t->report, f,
			"for %llu byte%s ORC has an exception frame or the stack's end, and CFI a call",
			f.size, plural(f.size));
	else
		report_add(
			t->report, f,
			"for %llu byte%s CFI has the CFA at %s%+d, and ORC at %s%+d",
			f.size, plural(f.size), reg, t->cfa.offset, reg,
			t->entry->offset);
}

static bool hold_against_orc(void *ctx, const struct dwu_row *row, u64 start,
			     u64 *end)
{
	struct trial *t = ctx;
	const struct orc_entry *entry =
		orc_table_objects(&t->orc, &row->cfa, start, end);

	if (!entry)
		return true;
	if (!t->open.size || t->open.addr + t->open.size != start ||
	    t->entry->base != entry->base) {
		close_contradiction(t);
		t->open.kind = entry->base == DWU_ORC_SWITCHED ?
				       FINDING_STACK_SWITCH :
				       FINDING_ORC_MISMATCH;
		t->open.addr = start;
		t->cfa = row->cfa;
		t->entry = entry;
	}
	t->open.size = *end - t->open.addr;
	return false;
}

static void report_fatal(struct report *report, enum dwu_error error)
{
	if (!report->counts[error])
		report_add(report, (struct finding){ error }, "%s",
			   dwu_error_text(error));
}

static void try_cfi(struct trial *t, const struct cfi *cfi)
{
	struct dwu_job job = binary_job(t->report->binary, cfi);
	struct dwu_table *table = NULL;
	enum dwu_error error;

	t->cfi = cfi;
	job.ctx = t;
	job.report = report_record;
	job.trusts = t->orc.count ? hold_against_orc : NULL;
	/* An extracted file keeps the records, but not the code, of init. */
	job.partial = t->report->binary->extracted;
	error = dwu_compile(&job, &table);
	close_contradiction(t);
	if (error)
		report_fatal(t->report, error);
	else
		t->report->nr_rows += table->nr_rows;
	dwu_table_free(table);
}

static bool stop(void *ctx)
{
	return false;
}

/* The module finds a program's CFI in its own way. The rest is known by now. */
static void try_elf_reader(struct report *report)
{
	struct binary *b = report->binary;
	struct dwu_elf elf = {
		.abi = b->file.abi,
		.size = b->file.size,
		.read = elf_file_read,
		.keep_going = stop,
		.ctx = &b->file,
	};
	struct dwu_table *table = NULL;
	enum dwu_error error;

	if (b->file.abi->word_size != 8 || !b->nr_code || !b->code[0].bytes ||
	    elf_file_big_endian(&b->file) !=
		    (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		return;
	error = dwu_elf_compile(&elf, &table);
	dwu_table_free(table);

	/* With no .eh_frame, nothing is lost. check_index() judges the header. */
	if (error == DWU_ERR_HEADER &&
	    (!b->nr_cfi || b->cfi[0].section.debug_frame))
		return;
	if (error && error != DWU_ERR_CANCELLED && error != DWU_ERR_NO_CFI)
		report_fatal(report, error);
	if (error == DWU_ERR_NO_CFI && b->nr_cfi &&
	    !b->cfi[0].section.debug_frame)
		report_add(
			report, (struct finding){ FINDING_UNREACHABLE },
			".eh_frame is in no loaded segment, so the module will not find it");
}

/* Only "dwunwind load" can register .debug_frame. */
static void try_request(struct report *report)
{
	struct finding f = { FINDING_NOT_LOADABLE };
	struct binary *b = report->binary;
	struct request request = {};

	if (!b->nr_cfi || !b->cfi[0].section.debug_frame)
		return;
	if (!b->file.build_id.size)
		report_add(report, f,
			   "no build ID to match with the running code");
	if (!request_find_spans(&request, b, true))
		report_add(report, f, "%s", b->file.error);
	else if (request.nr_spans > DWU_MAX_SPANS)
		report_add(report, f, "over the limit of %u sections of code",
			   DWU_MAX_SPANS);
	request_deinit(&request);
}

void check_tables(struct report *report)
{
	struct binary *b = report->binary;
	struct trial t = { .report = report };
	const char *error = orc_table_init(&t.orc, b);

	if (error)
		report_add(report, (struct finding){ FINDING_ORC_UNREADABLE },
			   "%s", error);
	for (size_t i = 0; i < b->nr_cfi; i++)
		try_cfi(&t, &b->cfi[i]);
	orc_table_deinit(&t.orc);

	if (b->kind == BINARY_PROGRAM)
		try_elf_reader(report);
	else if (binary_is_kernel(b))
		try_request(report);
}
