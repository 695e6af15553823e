/* SPDX-License-Identifier: GPL-2.0 */
/* From an address to its line, and the functions that are inlined there. */
#ifndef TOOL_SYMBOLIZE_SOURCE_H
#define TOOL_SYMBOLIZE_SOURCE_H

#include "image.h"

/* @function and @file are NULL where they are not known. */
struct source_line {
	char *function;
	char *file;
	int line;
};

/*
 * At least one line, the innermost first. All but the last are in inlined
 * functions; the last is in the one that begins at @start. @has_dwarf is false
 * if only a symbol, or nothing, is known of the address.
 */
struct source {
	u64 address;
	u64 start;
	struct source_line *lines;
	size_t nr_lines;
	bool has_dwarf;
};

/* Set this before the first look-up to get only functions, and sooner. */
extern bool source_skips_lines;

/* The result is kept for the next caller. */
const struct source *source_at(struct image *image, u64 address);

bool source_available(struct image *image);

#endif /* TOOL_SYMBOLIZE_SOURCE_H */
