/* SPDX-License-Identifier: GPL-2.0 */
/* From an address to its line, and the functions that are inlined there. */
#ifndef TOOL_SYMBOLIZE_SOURCE_H
#define TOOL_SYMBOLIZE_SOURCE_H

#include "image.h"

#define MAX_SOURCE_LINES 256

/* The strings are from intern(), or NULL where they are not known. */
struct source_line {
	const char *function;
	const char *file;
	int line;
};

/*
 * At least one line, the innermost first. All but the last are in inlined
 * functions; the last is in the one that begins at @start. @has_dwarf is false
 * if only a symbol, or nothing, is known of the address. A function with no name
 * has the @start of its FDE, or 0.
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

/* For a function of which only the name is known: from intern(), or NULL */
const struct source *source_of_name(const char *function);

/* The function that has the code, after inlining */
static inline const char *source_function(const struct source *source)
{
	return source->lines[source->nr_lines - 1].function;
}

bool source_available(struct image *image);

/* Whether some of its DWARF is in .dwo or .dwp files that libdw has not read */
bool source_lacks_split_units(struct image *image);

#define NO_SPLIT_UNITS \
	"its split DWARF cannot be read, so no lines or inlined functions; keep the .dwo files, as a .dwp needs elfutils 0.191"

/* For image_free() */
void source_forget(struct image *image);

#endif /* TOOL_SYMBOLIZE_SOURCE_H */
