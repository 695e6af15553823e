/* SPDX-License-Identifier: GPL-2.0 */
/* The FDEs of a section, in the order of their code. */
#ifndef TOOL_FDES_H
#define TOOL_FDES_H

#include "binary.h"
#include "ehhdr.h"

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

/* Finds FDEs in a program's .eh_frame by its index or, with none, by @list. */
struct fde_finder {
	struct dwu_section section;
	struct dwu_reader reader;
	struct eh_hdr hdr;
	struct fde_list list;
};

struct fde_finder *fde_finder_new(const struct elf_file *file);
void fde_finder_free(struct fde_finder *finder);
bool fde_find(struct fde_finder *finder, u64 address, struct dwu_fde *fde);

#endif /* TOOL_FDES_H */
