// SPDX-License-Identifier: GPL-2.0
#include "tables.h"

#include "core/source/dwarf/compile.h"
#include "core/source/elf.h"
#include "core/source/lookup.h"
#include "walk.h"

/* They are searched one by one. */
#define MAX_FUNCTIONS 256

struct dwu_elf elf_of(struct image *image)
{
	return (struct dwu_elf){ machine_abi, image->file.size,
				 .read = elf_file_read, .ctx = &image->file };
}

const struct dwu_table *whole_table(struct code_tables *tables,
				    struct image *image, const char *name)
{
	const struct dwu_elf elf = elf_of(image);
	enum dwu_error error;

	if (tables->has_tried_whole)
		return tables->whole;
	tables->has_tried_whole = true;
	error = dwu_elf_compile(&elf, &tables->whole);
	if (error)
		tables->whole = NULL;
	if (error ? error != DWU_ERR_NO_CFI : tables->whole->nr_dropped)
		complain(
			"%s: its CFI is damaged (%s); run 'dwunwind check' on it",
			name,
			dwu_error_name(error ?: tables->whole->first_error));
	return tables->whole;
}

/* Compiles the last FDE that begins at or before @offset. Returns NULL if it cannot. */
static struct dwu_table *compile_function(struct image *image, u64 offset)
{
	static struct dwu_lookup lookup;
	static struct dwu_image loaded;
	const struct dwu_elf elf = elf_of(image);
	struct dwu_span span;
	struct dwu_job job = { .spans = &span, .nr_spans = 1 };
	struct dwu_table *table;
	u64 address, fde;

	if (dwu_image_init(&loaded, &elf) ||
	    !image_address(image, offset, &address) ||
	    !dwu_lookup_fde(&loaded, address, &span.addr, &fde) ||
	    !dwu_lookup_section(&lookup, &loaded, fde, &job.section))
		return NULL;
	span.size = dwu_image_locate(&loaded, span.addr, &span.offset);
	return span.size && !dwu_compile(&job, &table) ? table : NULL;
}

static bool covers(const struct dwu_table *table, u64 offset)
{
	return table && offset - table->base < table->size;
}

const struct dwu_table *table_at(struct code_tables *tables,
				 struct image *image, const char *name,
				 u64 offset)
{
	struct dwu_table *table;

	if (tables->has_tried_whole || tables->nr_functions == MAX_FUNCTIONS)
		return whole_table(tables, image, name);
	for (size_t i = 0; i < tables->nr_functions; i++)
		if (covers(tables->functions[i], offset))
			return tables->functions[i];

	table = compile_function(image, offset);
	if (covers(table, offset))
		return *array_add(tables->functions, tables->nr_functions) =
			       table;
	/* This may be Go's code, or the index may be at fault. */
	dwu_table_free(table);
	return whole_table(tables, image, name);
}
