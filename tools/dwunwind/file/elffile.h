/* SPDX-License-Identifier: GPL-2.0 */
/* An untrusted ELF file of any supported architecture, plain or compressed. */
#ifndef TOOL_ELFFILE_H
#define TOOL_ELFFILE_H

#include <gelf.h>

#include "core/isa/abi.h"
#include "util.h"

#define MAX_BUILD_ID 64

/* @size is 0 when there is none. */
struct build_id {
	size_t size;
	u8 bytes[MAX_BUILD_ID];
	char hex[2 * MAX_BUILD_ID + 1];
};

/**
 * struct elf_file - an open file
 * @path: a copy of its name
 * @root: leads to the root directory that @path is in; NULL for our own
 * @fd: its plain bytes, in memory if the file is compressed
 * @image: the same, mapped
 * @size: their number
 * @elf: for libelf and libdw. Changes to its data stay private.
 * @header: its ELF header
 * @abi: its architecture
 * @build_id: its GNU build ID
 * @nr_sections: its section headers, the null one included
 * @section_addrs: their addresses, which for an object or a module are made up
 * @code_sizes: their sizes if they are code, else 0
 * @error: after a failure, half a line: the cause, and what to do
 */
struct elf_file {
	char *path;
	const char *root;
	int fd;
	const u8 *image;
	size_t size;
	Elf *elf;
	GElf_Ehdr header;
	const struct dwu_abi *abi;
	struct build_id build_id;
	size_t nr_sections;
	u64 *section_addrs;
	u64 *code_sizes;
	char error[512];
};

/* After a failure only @file->error is set, and closing is optional. */
bool elf_file_open(struct elf_file *file, const char *path);
void elf_file_close(struct elf_file *file);

/* For a file that was opened by way of /proc: its name below @root. */
void elf_file_set_home(struct elf_file *file, const char *root,
		       const char *path);

/* Sets @file->error, and returns false. */
bool elf_file_fail(struct elf_file *file, const char *format, ...)
	__printf(2, 3);

/* Never NULL. */
const char *elf_file_section_name(const struct elf_file *file,
				  const GElf_Shdr *header);

/* Finds the first section of that name that has bytes in the file. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name,
			  GElf_Shdr *header);

/* Also true of a section whose bytes a debug file leaves out. */
bool elf_file_has_section(const struct elf_file *file, const char *name);

/* Returns NULL unless all @size bytes are in the file. */
const u8 *elf_file_bytes(const struct elf_file *file, u64 offset, u64 size);

/* Returns the bytes from @addr to the end of their segment, or NULL. */
const u8 *elf_file_loaded(const struct elf_file *file, u64 addr, u64 *room);

/* For &dwu_elf.read. */
bool elf_file_read(void *file, u64 offset, void *buffer, size_t size);

bool elf_file_is_vmlinux(const struct elf_file *file);
bool elf_file_is_module(const struct elf_file *file);

static inline bool elf_file_big_endian(const struct elf_file *file)
{
	return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

static inline bool is_code_section(const GElf_Shdr *header)
{
	return header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR;
}

void build_id_set(struct build_id *id, const void *bytes, size_t size);

/* Takes the hex digits at the start of @text, and returns their number. */
size_t build_id_parse(struct build_id *id, const char *text);

static inline bool build_id_equal(const struct build_id *a,
				  const struct build_id *b)
{
	return a->size && !strcmp(a->hex, b->hex);
}

#endif /* TOOL_ELFFILE_H */
