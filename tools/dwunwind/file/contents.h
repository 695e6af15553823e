/* SPDX-License-Identifier: GPL-2.0 */
/* A section's bytes as its reader wants them: decompressed and relocated. */
#ifndef TOOL_CONTENTS_H
#define TOOL_CONTENTS_H

#include "elffile.h"

/* @copy is @data if we have allocated that, else NULL. */
struct contents {
	const u8 *data;
	size_t size;
	u64 addr;
	u8 *copy;
};

/* A failure sets @file->error. */
bool contents_read(struct contents *contents, struct elf_file *file,
		   Elf_Scn *scn);
void contents_free(struct contents *contents);

/*
 * Returns a new descriptor of @file. Before 0.189, and in some builds since,
 * libdw cannot read sections that zstd has compressed. It then gets a copy in
 * which they are plain.
 */
int contents_open_for_libdw(const struct elf_file *file);

/* Applies an object's relocations for @scn to @data, a copy of it. */
bool relocate(struct elf_file *file, Elf_Scn *scn, u8 *data, size_t size);

#endif /* TOOL_CONTENTS_H */
