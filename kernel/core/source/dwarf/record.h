/* SPDX-License-Identifier: GPL-2.0 */
/* The CIE and FDE records of .eh_frame and .debug_frame. */
#ifndef DWU_RECORD_H
#define DWU_RECORD_H

#include "core/cursor.h"
#include "core/error.h"
#include "core/isa/abi.h"

/* Pointer encodings: a format, what it is relative to, and an indirection. */
enum {
	DWU_PE_ABSPTR = 0x00,
	DWU_PE_ULEB128 = 0x01,
	DWU_PE_UDATA2 = 0x02,
	DWU_PE_UDATA4 = 0x03,
	DWU_PE_UDATA8 = 0x04,
	DWU_PE_SIGNED = 0x08,
	DWU_PE_SLEB128 = 0x09,
	DWU_PE_SDATA2 = 0x0a,
	DWU_PE_SDATA4 = 0x0b,
	DWU_PE_SDATA8 = 0x0c,
	DWU_PE_FORMAT = 0x0f,

	DWU_PE_PCREL = 0x10,
	DWU_PE_TEXTREL = 0x20,
	DWU_PE_DATAREL = 0x30,
	DWU_PE_FUNCREL = 0x40,
	DWU_PE_ALIGNED = 0x50,
	DWU_PE_BASE = 0x70,

	DWU_PE_INDIRECT = 0x80,
	DWU_PE_OMIT = 0xff,
};

/**
 * struct dwu_section - a section of CFI, with its relocations applied
 * @abi: the architecture that it describes
 * @data: its bytes
 * @size: their number
 * @addr: the address of its first byte, for PC-relative pointers
 * @text_base: for text-relative pointers; zero in all supported ABIs
 * @data_base: for data-relative pointers; likewise, but in .eh_frame_hdr
 * @big_endian: the byte order
 * @debug_frame: it is .debug_frame, and not .eh_frame
 */
struct dwu_section {
	const struct dwu_abi *abi;
	const u8 *data;
	size_t size;
	u64 addr;
	u64 text_base;
	u64 data_base;
	bool big_endian;
	bool debug_frame;
};

struct dwu_cie {
	size_t offset;
	struct dwu_cursor program;
	u64 code_align;
	s64 data_align;
	u64 ra_column;
	u8 addr_size;
	u8 encoding;
	bool has_aug_data;
	bool signal_frame;
};

/* @cie belongs to the reader, and lasts until its next read. */
struct dwu_fde {
	size_t offset;
	const struct dwu_cie *cie;
	struct dwu_cursor program;
	u64 start;
	u64 size;
};

struct dwu_reader {
	const struct dwu_section *section;
	size_t next;
	/* The two CIEs last used: C++ code alternates between a pair. */
	struct dwu_cie cies[2];
	bool newest;
};

/* The encoding of the index that linkers write: two 32-bit offsets an entry */
#define DWU_HDR_USUAL_ENCODING (DWU_PE_DATAREL | DWU_PE_SDATA4)

/**
 * struct dwu_hdr - the start of .eh_frame_hdr
 * @eh_frame: the address of .eh_frame
 * @index: at the first entry of the index
 * @count: the entries that it claims
 * @encoding: theirs, or %DWU_PE_OMIT if there is no index
 * @bad_count: there is one, but @count cannot be read
 */
struct dwu_hdr {
	u64 eh_frame;
	struct dwu_cursor index;
	u64 count;
	u8 encoding;
	bool bad_count;
};

bool dwu_read_hdr(const struct dwu_section *section, struct dwu_hdr *hdr);
u64 dwu_skip_record(struct dwu_cursor *c);
void dwu_reader_init(struct dwu_reader *r, const struct dwu_section *section);
bool dwu_reader_next(struct dwu_reader *r, struct dwu_fde *fde,
		     enum dwu_error *error);
enum dwu_error dwu_read_pointer(const struct dwu_section *section,
				struct dwu_cursor *c, u8 encoding, u8 addr_size,
				u64 func, u64 *pointer);

/* Make dwu_reader_next() go on from the record at @offset. */
static inline void dwu_reader_seek(struct dwu_reader *r, size_t offset)
{
	r->next = offset;
}

#endif /* DWU_RECORD_H */
