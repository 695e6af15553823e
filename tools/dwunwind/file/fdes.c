// SPDX-License-Identifier: GPL-2.0
#include "fdes.h"

#include "sort.h"

bool fde_list_add(struct fde_list *list, const struct cfi *cfi,
		  const struct dwu_fde *fde)
{
	const struct dwu_span *span = cfi_span_at(cfi, fde->start);

	if (!span || !fde->size ||
	    fde->size > span->size - (fde->start - span->addr))
		return false;
	*array_add(list->items, list->count) = (struct fde_entry){
		.start = fde->start,
		.end = fde->start + fde->size,
		.offset = fde->offset,
		.cie_offset = fde->cie->offset,
		.ra_column = fde->cie->ra_column,
	};
	return true;
}

static int by_start(const void *left, const void *right)
{
	const struct fde_entry *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->offset, b->offset);
}

void fde_list_finish(struct fde_list *list)
{
	struct fde_entry *items = list->items;
	size_t kept = 0;

	sort_by_address(items, list->count, sizeof(*items), by_start);
	for (size_t i = 0; i < list->count; i++) {
		if (kept && items[kept - 1].start == items[i].start)
			continue;
		if (kept)
			items[kept - 1].end =
				min(items[kept - 1].end, items[i].start);
		items[kept++] = items[i];
	}
	list->count = kept;
}

void fde_list_of_program(struct fde_list *list, const struct elf_file *file)
{
	struct binary binary = { .file = *file, .kind = BINARY_PROGRAM };
	struct dwu_reader reader;
	enum dwu_error error;
	struct dwu_fde fde;

	if (file->header.e_type == ET_REL || !binary_read_eh_frame(&binary) ||
	    !binary.nr_cfi)
		return;
	dwu_reader_init(&reader, &binary.cfi->section);
	while (dwu_reader_next(&reader, &fde, &error))
		if (!error)
			fde_list_add(list, binary.cfi, &fde);
	fde_list_finish(list);
	/* The file was only lent. */
	binary.file = (struct elf_file){};
	binary_close(&binary);
}
