// SPDX-License-Identifier: GPL-2.0
#include "contents.h"

#include <zlib.h>
#include <zstd.h>

#include "core/bounds.h"
#include "core/cursor.h"

/* ELFCOMPRESS_ZSTD, which is newer than some libelfs in use */
#define COMPRESS_ZSTD 2
#define GNU_MAGIC "ZLIB"

static bool inflate_section(struct contents *contents, struct dwu_cursor c,
			    u32 type, u64 size)
{
	uLongf got = size;

	if (c.failed || size > DWU_MAX_SECTION_BYTES)
		return false;
	contents->copy = xcalloc(1, size);
	contents->data = contents->copy;
	contents->size = size;
	if (type == COMPRESS_ZSTD)
		return ZSTD_decompress(contents->copy, size, c.pos,
				       dwu_left(&c)) == size;
	return type == ELFCOMPRESS_ZLIB &&
	       uncompress(contents->copy, &got, c.pos, dwu_left(&c)) == Z_OK &&
	       got == size;
}

static bool unpack(struct contents *contents, const struct elf_file *file,
		   const GElf_Shdr *header, const char *name)
{
	struct dwu_cursor c = dwu_cursor(contents->data, contents->size,
					 elf_file_big_endian(file));
	unsigned int word = file->abi->word_size;
	u32 type = ELFCOMPRESS_ZLIB;
	u64 size;

	if (header->sh_flags & SHF_COMPRESSED) {
		type = dwu_unsigned(&c, 4);
		dwu_skip(&c, word - 4);
		size = dwu_unsigned(&c, word);
		dwu_skip(&c, word);
	} else if (starts_with(name, ".zdebug")) {
		c.big_endian = true;
		dwu_skip(&c, strlen(GNU_MAGIC));
		size = dwu_unsigned(&c, 8);
	} else {
		return true;
	}
	return inflate_section(contents, c, type, size);
}

static bool read_section(struct contents *contents, struct elf_file *file,
			 Elf_Scn *scn, const GElf_Shdr *header)
{
	const char *name = elf_file_section_name(file, header);

	if (!unpack(contents, file, header, name))
		return elf_file_fail(
			file,
			"compressed section %s is damaged or over 128 MiB; rebuild or reinstall the file",
			name);
	if (file->header.e_type != ET_REL)
		return true;
	if (!contents->copy) {
		contents->copy = memcpy(xcalloc(1, contents->size),
					contents->data, contents->size);
		contents->data = contents->copy;
	}
	return relocate(file, scn, contents->copy, contents->size);
}

/* @scn is from elf_file_section(), so its bytes are in the file. */
bool contents_read(struct contents *contents, struct elf_file *file,
		   Elf_Scn *scn)
{
	GElf_Shdr header;

	gelf_getshdr(scn, &header);
	*contents = (struct contents){
		.data = elf_file_bytes(file, header.sh_offset, header.sh_size),
		.size = header.sh_size,
		.addr = file->section_addrs[elf_ndxscn(scn)],
	};
	if (read_section(contents, file, scn, &header))
		return true;
	contents_free(contents);
	return false;
}

void contents_free(struct contents *contents)
{
	free(contents->copy);
	*contents = (struct contents){};
}
