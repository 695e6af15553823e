/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program, library, kernel or module, with its symbols. Addresses are those
 * of the link; libdwfl lays out the sections of a relocatable file.
 */
#ifndef TOOL_SYMBOLIZE_IMAGE_H
#define TOOL_SYMBOLIZE_IMAGE_H

#include <elfutils/libdwfl.h>

#include "dict.h"
#include "symbols.h"

struct code_section {
	u64 start;
	u64 size;
	const char *name;
};

struct image {
	struct elf_file file;
	Dwfl_Module *module;
	struct functions functions;
	struct code_section *sections;
	size_t nr_sections;

	/* private: */
	Dwfl *dwfl;
	struct source_index *source;
	struct dict by_name;
	size_t nr_styles;
	struct dict sigreturns;
	struct fde_finder *fdes;
};

/* Takes @file over. */
struct image *image_new(struct elf_file *file);
/* Not for an image in which a symbol has been looked up by name */
void image_free(struct image *image);

const struct code_section *image_section(const struct image *image,
					 u64 address);

/* Where the FDE that has @address begins, or 0. This needs no symbols. */
u64 image_fde_start(struct image *image, u64 address);

/* Finds the address of the code at @offset in the file. */
bool image_address(const struct image *image, u64 offset, u64 *address);

/* Whether a frame that returns to @address is a signal handler's. */
bool image_is_sigreturn(struct image *image, u64 address);

#endif /* TOOL_SYMBOLIZE_IMAGE_H */
