// SPDX-License-Identifier: GPL-2.0
/* Holds .eh_frame_hdr against .eh_frame. */
#include "file/ehhdr.h"
#include "findings.h"

/* @start is 0 for a broken record, which has its own finding. */
struct record {
	u64 offset;
	u64 start;
	bool needs_entry;
};

struct entry {
	u64 start;
};

struct index {
	struct report *report;
	const struct cfi *cfi;
	struct record *records;
	size_t nr_records;
	/* A record with a bad length hides everything from here on. */
	u64 readable;
	struct entry *entries;
	size_t nr_entries;
};

static void list_records(struct index *x)
{
	struct dwu_reader reader;
	enum dwu_error error;
	struct dwu_fde fde;

	x->readable = x->cfi->section.size;
	dwu_reader_init(&reader, &x->cfi->section);
	while (dwu_reader_next(&reader, &fde, &error)) {
		*array_add(x->records, x->nr_records) = (struct record){
			fde.offset, error ? 0 : fde.start,
			!error && fde.size && cfi_span_at(x->cfi, fde.start)
		};
		if (error == DWU_ERR_LENGTH)
			x->readable = fde.offset;
	}
}

static void check_entry(struct index *x, u64 start, u64 offset)
{
	size_t rank = array_rank(x->records, x->nr_records, offset, offset);
	const struct record *record = rank ? &x->records[rank - 1] : NULL;
	struct finding f = { FINDING_HDR_MISMATCH, start };

	if (offset >= x->readable && offset < x->cfi->section.size)
		return;
	if (!record || record->offset != offset) {
		report_add(
			x->report, f,
			"entry %zu of .eh_frame_hdr does not point at an FDE",
			x->nr_entries);
	} else if (record->start && record->start != start) {
		f.cfi = x->cfi;
		f.record = offset;
		report_add(
			x->report, f,
			"entry %zu of .eh_frame_hdr points at the FDE for 0x%llx",
			x->nr_entries, record->start);
	}
}

static int by_start(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return compare(a->start, b->start);
}

static void check_entries(struct index *x, struct eh_hdr *hdr)
{
	u64 start, fde, previous = 0;
	bool sorted = true;

	while (eh_hdr_next(hdr, &start, &fde)) {
		struct finding f = { FINDING_HDR_MISMATCH, start };

		if (start < previous && sorted) {
			report_add(x->report, f,
				   "entry %zu of .eh_frame_hdr is out of order",
				   x->nr_entries);
			sorted = false;
		}
		check_entry(x, start, fde - x->cfi->section.addr);
		array_add(x->entries, x->nr_entries)->start = start;
		previous = start;
	}
	if (hdr->count)
		report_add(
			x->report, (struct finding){ DWU_ERR_HEADER },
			".eh_frame_hdr holds %zu entries, and claims %llu more",
			x->nr_entries, hdr->count);
	if (!sorted)
		array_sort(x->entries, x->nr_entries, by_start);
}

/* Of the FDEs with one start, linkers may list only one. */
static void check_records(struct index *x)
{
	for (size_t i = 0; i < x->nr_records; i++) {
		const struct record *r = &x->records[i];
		struct finding f = { FINDING_HDR_MISMATCH, r->start, 0, x->cfi,
				     r->offset };
		size_t rank =
			array_rank(x->entries, x->nr_entries, start, r->start);

		if (r->needs_entry &&
		    (!rank || x->entries[rank - 1].start != r->start))
			report_add(x->report, f,
				   "FDE has no entry in .eh_frame_hdr");
	}
}

void check_index(struct report *report)
{
	const struct binary *b = report->binary;
	struct index x = { .report = report, .cfi = &b->cfi[0] };
	struct eh_hdr hdr;

	if (!eh_hdr_read(&hdr, &b->file)) {
		if (hdr.present)
			report_add(
				report, (struct finding){ DWU_ERR_HEADER },
				".eh_frame_hdr has an unknown version or encoding, or points outside the file");
		return;
	}
	if (!b->nr_cfi || x.cfi->section.debug_frame)
		return;
	if (hdr.eh_frame != x.cfi->section.addr)
		report_add(
			report, (struct finding){ FINDING_HDR_MISMATCH },
			".eh_frame_hdr has .eh_frame at 0x%llx, but it is at 0x%llx",
			hdr.eh_frame, x.cfi->section.addr);
	if (!hdr.indexed)
		return;

	list_records(&x);
	check_entries(&x, &hdr);
	check_records(&x);
	free(x.records);
	free(x.entries);
}
