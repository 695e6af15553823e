/* SPDX-License-Identifier: GPL-2.0 */
/* .eh_frame_hdr: where .eh_frame is, and a sorted index of its FDEs. */
#ifndef TOOL_EHHDR_H
#define TOOL_EHHDR_H

#include "core/source/dwarf/record.h"
#include "elffile.h"

/**
 * struct eh_hdr - the header, and a reader of its index
 * @present: the file has one; the rest is set only if it is also sound
 * @eh_frame: the address of .eh_frame
 * @room: the bytes from there to the end of its segment
 * @eh_frame_data: those bytes
 * @indexed: it has an index
 * @count: the entries that eh_hdr_next() has yet to give
 */
struct eh_hdr {
	bool present;
	u64 eh_frame;
	u64 room;
	const u8 *eh_frame_data;
	bool indexed;
	u64 count;

	/* private: */
	struct dwu_section section;
	struct dwu_cursor cursor;
	u8 encoding;
};

/* Returns true if the file has one, and it is sound. */
bool eh_hdr_read(struct eh_hdr *hdr, const struct elf_file *file);

/* Gets two addresses. If @hdr->count is left above 0, the index is cut short. */
bool eh_hdr_next(struct eh_hdr *hdr, u64 *code, u64 *fde);

/* Whether the index is whole, and has the usual entries of a fixed size */
bool eh_hdr_is_searchable(const struct eh_hdr *hdr);

/* Gets the address of the last FDE that begins at or before @address. */
bool eh_hdr_search(const struct eh_hdr *hdr, u64 address, u64 *fde);

/* Finds .eh_frame's size, for a file with no section headers. */
u64 eh_hdr_measure(struct eh_hdr *hdr);

#endif /* TOOL_EHHDR_H */
