/* SPDX-License-Identifier: GPL-2.0 */
/* The compiled CFI of a file that a live task has mapped. */
#ifndef TOOL_PROCESS_TABLES_H
#define TOOL_PROCESS_TABLES_H

#include "core/source/image.h"
#include "core/table/table.h"
#include "file/image.h"

/* Zeroed at first. @functions serve until @whole is needed. */
struct code_tables {
	struct dwu_table **functions;
	size_t nr_functions;
	struct dwu_table *whole;
	bool has_tried_whole;
};

/* @image as the portable core reads it */
struct dwu_elf elf_of(struct image *image);

/* The very table that the module would make, or NULL. @name is for messages. */
const struct dwu_table *whole_table(struct code_tables *tables,
				    struct image *image, const char *name);

/* The same, or a far smaller one that has the same rule at @offset in the file. */
const struct dwu_table *table_at(struct code_tables *tables,
				 struct image *image, const char *name,
				 u64 offset);

#endif /* TOOL_PROCESS_TABLES_H */
