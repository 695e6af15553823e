// SPDX-License-Identifier: GPL-2.0
/* Every rule printed here is found just as a walk would find it. */
#include "command.h"
#include "core/walk/user.h"
#include "file/debugfile.h"
#include "file/fdes.h"
#include "file/orctable.h"
#include "gaps.h"
#include "output/notation.h"
#include "place.h"

struct source {
	const struct cfi *cfi;
	struct dwu_table *table;
	struct fde_list fdes;
};

/* @sources are in the order in which they count. @from_code fills their gaps. */
struct dumper {
	struct binary binary;
	struct source sources[2];
	size_t nr_sources;
	bool from_code;
	bool one_address;
	int digits;
	size_t nr_printed;
};

static bool agrees_with_orc(void *ctx, const struct dwu_row *row, u64 start,
			    u64 *end)
{
	return !orc_table_objects(ctx, &row->cfa, start, end);
}

static void list_sound_fdes(struct source *source)
{
	struct dwu_rows *rows = xcalloc(1, sizeof(*rows));
	struct dwu_reader reader;
	enum dwu_error error;
	struct dwu_fde fde;

	dwu_reader_init(&reader, &source->cfi->section);
	dwu_rows_init(rows, &source->cfi->section);
	while (dwu_reader_next(&reader, &fde, &error)) {
		if (error)
			continue;
		for (dwu_rows_start(rows, &fde); dwu_rows_next(rows);)
			continue;
		if (!rows->error)
			fde_list_add(&source->fdes, source->cfi, &fde);
	}
	fde_list_finish(&source->fdes);
	free(rows);
}

static void compile_sources(struct dumper *d)
{
	struct binary *b = &d->binary;
	struct orc_table orc;
	const char *why = orc_table_init(&orc, b);

	if (why)
		complain("%s: %s", b->file.path, why);
	for (size_t i = 0; i < b->nr_cfi; i++) {
		struct dwu_job job = binary_job(b, &b->cfi[i]);
		struct source *source = &d->sources[i];
		enum dwu_error error;

		/* It is not mapped, so the module never sees it. */
		if (d->from_code && job.section.debug_frame)
			break;
		d->nr_sources++;
		job.trusts = orc.count ? agrees_with_orc : NULL;
		job.partial = b->extracted || job.section.debug_frame;
		job.ctx = &orc;
		error = dwu_compile(&job, &source->table);
		if (error)
			die("%s: %s: %s; see 'dwunwind check'", b->file.path,
			    b->cfi[i].name, dwu_error_text(error));
		if (source->table->nr_dropped)
			complain(
				"%s: %s has bad records, which are left out; see 'dwunwind check'",
				b->file.path, b->cfi[i].name);
		source->cfi = &b->cfi[i];
		list_sound_fdes(source);
	}
	orc_table_deinit(&orc);
}

static void print_title(struct dumper *d, const struct source *source,
			const struct fde_entry *fde, u64 start, u64 end)
{
	struct place place = binary_place(&d->binary, start);
	u64 shown = binary_shown_address(&d->binary, start);
	char offset[32] = "";

	if (place.name && place.offset)
		snprintf(offset, sizeof(offset), "+0x%llx", place.offset);
	if (d->nr_printed++)
		putchar('\n');
	print_line("%08x FDE cie=%08x pc=%0*llx..%0*llx %s%s%s%s", fde->offset,
		   fde->cie_offset, d->digits, shown, d->digits,
		   shown + end - start, source->cfi->name,
		   place.name ? " " : "", place.name ?: "", offset);
}

/* Prints the rules of @fde from @start to @end. */
static void print_block(struct dumper *d, const struct source *source,
			const struct fde_entry *fde, u64 start, u64 end)
{
	const struct dwu_span *span = cfi_span_at(source->cfi, start);
	struct layout layout = { source->table->abi, 0, fde->ra_column };
	u64 shown = binary_shown_address(&d->binary, start);
	u64 offset = span->offset + (start - span->addr);
	const struct dwu_rule *last = NULL;
	struct row {
		u64 location;
		const struct dwu_rule *rule;
	} *rows = NULL;
	size_t count = 0;

	for (u64 i = 0; i < end - start;
	     i += dwu_table_run(source->table, offset + i)) {
		const struct dwu_rule *rule =
			dwu_table_lookup(source->table, offset + i);

		if (rule == last)
			continue;
		*array_add(rows, count) = (struct row){ shown + i, rule };
		layout_add_rule(&layout, source->table, rule);
		last = rule;
	}

	print_title(d, source, fde, start, end);
	print_heading(&layout);
	for (size_t i = 0; i < count; i++) {
		if (rows[i].rule->kind == DWU_RULE_NO_CFI)
			printf("%0*llx none: the CFI contradicts ORC\n",
			       d->digits, rows[i].location);
		else if (d->from_code &&
			 rows[i].rule->kind == DWU_RULE_GENERAL &&
			 dwu_is_known_wrong(source->table, rows[i].rule))
			printf("%0*llx none: this CFI misleads, so a walk reads the code\n",
			       d->digits, rows[i].location);
		else
			print_rule(&layout, rows[i].location, source->table,
				   rows[i].rule);
	}
	free(rows);
}

/* Prints the range from one source, and its gaps from the next. */
static void print_range(struct dumper *d, size_t level, u64 start, u64 end)
{
	const struct fde_list *list;

	if (level == d->nr_sources && d->from_code)
		print_gap(&d->binary, start, end, d->one_address,
			  &d->nr_printed);
	if (level == d->nr_sources || start >= end)
		return;
	list = &d->sources[level].fdes;
	for (size_t i = array_rank(list->items, list->count, end, start);
	     i < list->count && list->items[i].start < end; i++) {
		const struct fde_entry *fde = &list->items[i];

		print_range(d, level + 1, start, fde->start);
		print_block(d, &d->sources[level], fde, max(start, fde->start),
			    min(end, fde->end));
		start = fde->end;
	}
	print_range(d, level + 1, start, end);
}

static void print_extent(struct dumper *d, struct extent extent)
{
	size_t before = d->nr_printed;
	struct place place;

	d->one_address = extent.end - extent.start == 1;
	print_range(d, 0, extent.start, extent.end);
	if (d->nr_printed > before)
		return;
	place = binary_place(&d->binary, extent.start);
	complain("%s: no %s at %s%s0x%llx", d->binary.file.path,
		 binary_code_at(&d->binary, extent.start) ? "CFI" : "code",
		 place.name ?: "", place.name ? "+" : "", place.offset);
}

static int run_dump(int argc, char **argv)
{
	struct extents extents = {};
	struct dumper d = {};
	const char *path, *place;
	bool debug_frame = false;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'D')
			debug_dir = optarg;
		debug_frame |= key == 'f';
	}
	if (optind == argc || argc - optind > 2)
		usage_error("give a file, and at most one address or symbol");
	path = argv[optind];
	place = argv[optind + 1];
	if (!binary_open(&d.binary, path) ||
	    (place && !place_parse(&d.binary, place, &extents)))
		die("%s: %s", path, d.binary.file.error);
	d.digits = 2 * d.binary.file.abi->word_size;
	d.from_code = d.binary.kind == BINARY_PROGRAM && !debug_frame;
	compile_sources(&d);

	for (size_t i = 0; i < extents.count; i++)
		print_extent(&d, extents.items[i]);
	if (!place)
		print_range(&d, 0, 0, U64_MAX);
	if (!place && !d.nr_printed)
		complain("%s: no CFI", path);

	for (size_t i = 0; i < d.nr_sources; i++) {
		dwu_table_free(d.sources[i].table);
		free(d.sources[i].fdes.items);
	}
	free(extents.items);
	binary_close(&d.binary);
	return d.nr_printed ? 0 : EXIT_FINDINGS;
}

static const struct option options[] = {
	{ "debug-frame", no_argument, NULL, 'f' },
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command dump_command = {
	.name = "dump",
	.help = HELP_DUMP,
	.options = options,
	.run = run_dump,
};
