/* SPDX-License-Identifier: GPL-2.0 */
/* The FDEs of a section, in the order of their code. */
#ifndef TOOL_FDES_H
#define TOOL_FDES_H

#include "binary.h"

/* @end is where the FDE ends, or where a later one takes over. */
struct fde_entry {
	u64 start;
	u64 end;
	u32 offset;
	u32 cie_offset;
	u64 ra_column;
};

struct fde_list {
	struct fde_entry *items;
	size_t count;
};

/* Adds @fde if it describes some of @cfi's code, and nothing else. */
bool fde_list_add(struct fde_list *list, const struct cfi *cfi,
		  const struct dwu_fde *fde);

/* Sorts, and leaves the entries disjoint in the way that the module does. */
void fde_list_finish(struct fde_list *list);

/* Lists those in a program's .eh_frame, into an empty @list. */
void fde_list_of_program(struct fde_list *list, const struct elf_file *file);

#endif /* TOOL_FDES_H */
