// SPDX-License-Identifier: GPL-2.0
#include "ehhdr.h"

#define ENTRY_SIZE 8

static bool read_pointer(struct eh_hdr *hdr, u8 encoding, u64 *pointer)
{
	return !dwu_read_pointer(&hdr->section, &hdr->cursor, encoding,
				 hdr->section.abi->word_size, 0, pointer);
}

static bool has_bytes(const struct elf_file *file, const char *section)
{
	GElf_Shdr header;

	return elf_file_section(file, section, &header);
}

static bool parse(struct eh_hdr *hdr, const struct elf_file *file,
		  const GElf_Phdr *segment)
{
	struct dwu_hdr start;
	u64 room;
	const u8 *data = elf_file_loaded(file, segment->p_vaddr, &room);

	if (!data || room < segment->p_filesz)
		return false;
	hdr->section = (struct dwu_section){
		.abi = file->abi,
		.data = data,
		.size = segment->p_filesz,
		.addr = segment->p_vaddr,
		.data_base = segment->p_vaddr,
		.big_endian = elf_file_big_endian(file),
	};
	if (!dwu_read_hdr(&hdr->section, &start) || start.bad_count)
		return false;
	hdr->eh_frame = start.eh_frame;
	hdr->eh_frame_data = elf_file_loaded(file, hdr->eh_frame, &hdr->room);
	hdr->indexed = start.encoding != DWU_PE_OMIT;
	hdr->count = start.count;
	hdr->cursor = start.index;
	hdr->encoding = start.encoding;
	/* An empty .eh_frame is in no segment, and needs no index. */
	hdr->present = hdr->eh_frame_data || hdr->count ||
		       has_bytes(file, ".eh_frame") || !file->nr_sections;
	return hdr->eh_frame_data;
}

bool eh_hdr_read(struct eh_hdr *hdr, const struct elf_file *file)
{
	GElf_Phdr segment;

	*hdr = (struct eh_hdr){};
	/* A debug file may keep the program headers, but not what they point at. */
	if (elf_file_has_section(file, ".eh_frame_hdr") &&
	    !has_bytes(file, ".eh_frame_hdr"))
		return false;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_GNU_EH_FRAME && segment.p_filesz) {
			hdr->present = true;
			return parse(hdr, file, &segment);
		}
	}
	return false;
}

bool eh_hdr_next(struct eh_hdr *hdr, u64 *code, u64 *fde)
{
	if (!hdr->count || !read_pointer(hdr, hdr->encoding, code) ||
	    !read_pointer(hdr, hdr->encoding, fde))
		return false;
	hdr->count--;
	return true;
}

bool eh_hdr_is_searchable(const struct eh_hdr *hdr)
{
	return hdr->eh_frame_data && hdr->count &&
	       hdr->encoding == DWU_HDR_USUAL_ENCODING &&
	       hdr->count <= dwu_left(&hdr->cursor) / ENTRY_SIZE;
}

bool eh_hdr_search(const struct eh_hdr *hdr, u64 address, u64 *fde)
{
	u64 low = 0, high = eh_hdr_is_searchable(hdr) ? hdr->count : 0;

	while (low < high) {
		u64 middle = low + (high - low) / 2;
		struct dwu_cursor c = hdr->cursor;

		dwu_skip(&c, middle * ENTRY_SIZE);
		if (hdr->section.addr + (s32)dwu_unsigned(&c, 4) > address) {
			high = middle;
			continue;
		}
		*fde = hdr->section.addr + (s32)dwu_unsigned(&c, 4);
		low = middle + 1;
	}
	return low;
}

/* As the module does: to the last FDE in the index, or else the terminator. */
u64 eh_hdr_measure(struct eh_hdr *hdr)
{
	struct dwu_cursor c = dwu_cursor(hdr->eh_frame_data, hdr->room,
					 hdr->section.big_endian);
	u64 code, fde, last = 0;

	while (eh_hdr_next(hdr, &code, &fde))
		if (fde - hdr->eh_frame < hdr->room)
			last = max(last, fde - hdr->eh_frame);
	dwu_skip(&c, last);
	while (dwu_skip_record(&c) && !hdr->indexed)
		continue;
	return c.pos - hdr->eh_frame_data;
}
