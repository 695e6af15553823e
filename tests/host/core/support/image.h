/* SPDX-License-Identifier: GPL-2.0 */
/* A small x86-64 library in memory, for the kernel's ELF reader. */
#ifndef IMAGE_H
#define IMAGE_H

#include "core/source/elf.h"
#include "support/encode.h"

/* The addresses of the two segments, less their offsets in the file. */
#define TEXT_BIAS 0x400000
#define DATA_BIAS 0x600000
#define NR_FUNCTIONS 3
#define FUNCTION_SIZE 16

enum {
	SEGMENT_TEXT,
	SEGMENT_DATA,
	SEGMENT_HDR,
	NR_SEGMENTS
};
enum {
	SECTION_NAMES = 1,
	SECTION_EH_FRAME,
	NR_SECTIONS
};

/* After its first byte, function n has its CFA at rsp + 16 * (n + 1). */
struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segments[NR_SEGMENTS];
	Elf64_Shdr sections[NR_SECTIONS];
	char names[16];
	u8 text[NR_FUNCTIONS][FUNCTION_SIZE];
	struct {
		u8 version;
		u8 pointer_encoding;
		u8 count_encoding;
		u8 table_encoding;
		s32 eh_frame;
		u32 count;
		s32 table[NR_FUNCTIONS][2];
	} hdr;
	u8 eh_frame[128];
};

/* A file of @size bytes, of which those past @stored are zeros. */
struct memory_file {
	const void *data;
	size_t stored;
	u64 size;
	u64 max_cfi_size;
	unsigned int nr_reads;
	/* Counted from 1. */
	unsigned int failing_read;
};

void image_init(struct image *image);
enum dwu_error compile_file(struct memory_file *file, struct dwu_table **table);

#endif /* IMAGE_H */
