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

static void list_all(struct fde_finder *f)
{
	struct dwu_span anywhere = { 0, U64_MAX };
	const struct cfi cfi = { .spans = &anywhere, .nr_spans = 1 };
	enum dwu_error error;
	struct dwu_fde fde;

	while (dwu_reader_next(&f->reader, &fde, &error))
		if (!error)
			fde_list_add(&f->list, &cfi, &fde);
	fde_list_finish(&f->list);
}

struct fde_finder *fde_finder_new(const struct elf_file *file)
{
	struct fde_finder *f = xcalloc(1, sizeof(*f));
	struct dwu_section *s = &f->section;
	GElf_Shdr header;

	if (eh_hdr_read(&f->hdr, file))
		*s = (struct dwu_section){ file->abi, f->hdr.eh_frame_data,
					   f->hdr.room, f->hdr.eh_frame };
	else if (file->header.e_type != ET_REL &&
		 elf_file_section(file, ".eh_frame", &header))
		*s = (struct dwu_section){ file->abi,
					   file->image + header.sh_offset,
					   header.sh_size, header.sh_addr };
	s->big_endian = elf_file_big_endian(file);
	dwu_reader_init(&f->reader, s);
	if (!eh_hdr_is_searchable(&f->hdr))
		list_all(f);
	return f;
}

void fde_finder_free(struct fde_finder *finder)
{
	if (finder)
		free(finder->list.items);
	free(finder);
}

bool fde_find(struct fde_finder *f, u64 address, struct dwu_fde *fde)
{
	size_t rank = array_rank(f->list.items, f->list.count, start, address);
	enum dwu_error error;
	u64 offset;

	if (rank)
		offset = f->list.items[rank - 1].offset;
	else if (eh_hdr_search(&f->hdr, address, &offset))
		offset -= f->section.addr;
	else
		return false;
	dwu_reader_seek(&f->reader, offset);
	return dwu_reader_next(&f->reader, fde, &error) && !error &&
	       address - fde->start < fde->size;
}
