/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program, library, kernel or module, with its symbols. Addresses are those
 * of the link; libdwfl lays out the sections of a relocatable file.
 */
#ifndef TOOL_SYMBOLIZE_IMAGE_H
#define TOOL_SYMBOLIZE_IMAGE_H

#include <elfutils/libdwfl.h>

#include "dict.h"
#include "elffile.h"

#define PADDING_PREFIX "__pfx_"

/* A symbol with no size of its own reaches to the next. */
struct image_symbol {
	u64 start;
	u64 size;
	const char *name;
	int rank; /* of aliases, the highest gives its name */
	bool sized;
};

struct code_section {
	u64 start;
	u64 size;
	const char *name;
};

/* @symbols are sorted by address. */
struct image {
	struct elf_file file;
	Dwfl_Module *module;
	struct image_symbol *symbols;
	size_t nr_symbols;
	struct code_section *sections;
	size_t nr_sections;

	/* private: */
	struct source_index *source;
	struct dict by_name;
	size_t nr_styles;
	struct dict sigreturns;
};

/* Takes @file over. Images stay open until the program ends. */
struct image *image_new(struct elf_file *file);

const struct code_section *image_section(const struct image *image,
					 u64 address);
const struct image_symbol *image_symbol(const struct image *image, u64 address);

/* Finds the address of the code at @offset in the file. */
bool image_address(const struct image *image, u64 offset, u64 *address);

/* Whether a frame that returns to @address is a signal handler's. */
bool image_is_sigreturn(struct image *image, u64 address);

#endif /* TOOL_SYMBOLIZE_IMAGE_H */
