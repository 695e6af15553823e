/* SPDX-License-Identifier: GPL-2.0 */
/* A traced task's memory, and the tables of the code in it. */
#ifndef TOOL_VERIFY_SPACE_H
#define TOOL_VERIFY_SPACE_H

#include "symbolize/image.h"
#include "machine/maps.h"
#include "core/walk/walk.h"

/* Shared by all tasks. @table and @image are NULL where there is none. */
struct code_file {
	char *name;
	u64 inode;
	struct dwu_table *table;
	struct image *image;
};

/* An instruction. In anonymous memory, @offset is its address. */
struct site {
	const struct code_file *file;
	u64 offset;
};

/* @files go with @maps. @salt is for the rule cache, and changes with them. */
struct space {
	pid_t tid;
	struct maps maps;
	const struct code_file **files;
	u64 generation;
	u64 salt;
};

/* Some task may have changed its mappings. */
void spaces_remapped(void);

/* To be called each time that the task has run, before the calls below. */
void space_refresh(struct space *space);
void space_deinit(struct space *space);

bool space_read(struct space *space, unsigned long address, unsigned int size,
		unsigned long *value);

/* Fails unless there is code at @address. */
bool space_site(struct space *space, unsigned long address, struct site *site);

#endif /* TOOL_VERIFY_SPACE_H */
