/* SPDX-License-Identifier: GPL-2.0 */
/* A live task's memory, and the tables of the code in it. */
#ifndef TOOL_LIVE_SPACE_H
#define TOOL_LIVE_SPACE_H

#include "core/walk/walk.h"
#include "process.h"
#include "tables.h"

/* Shared by all tasks. @tables and @image are NULL where there is none. */
struct code_file {
	const char *name;
	u64 inode;
	struct code_tables *tables;
	struct image *image;
};

/* An instruction. Where there is no image, @offset is its address. */
struct site {
	const struct code_file *file;
	u64 offset;
};

/* Asked before each access that can block. What it refuses is unreadable. */
struct space_guard {
	bool (*may_read)(unsigned long address);
	bool (*may_open)(const struct mapping *mapping);
};

/**
 * struct space - an address space
 * @tid: a thread that uses it
 * @guard: optional
 * @hide_cfi: walks are to do as if no file had any
 * @process: its mappings, or NULL if they have not been read
 * @files: for each mapping, its file once that has been needed
 * @salt: for the rule cache; changes with the mappings
 */
struct space {
	pid_t tid;
	const struct space_guard *guard;
	bool hide_cfi;
	struct process *process;
	const struct code_file **files;
	u64 salt;
};

/* Reads the mappings, for the first time or again. Sets errno if it fails. */
bool space_map(struct space *space);
void space_deinit(struct space *space);

/* Opens the mapped files and compiles all their CFI, before a walk needs any. */
void space_open_files(struct space *space);

/* Memory is cached. Call this when a task has run, or to turn to another. */
void space_forget_memory(void);

/* The stack of a thread that has run on, as DWUNWIND_IOC_SAMPLE gives it. */
struct stack_copy {
	const u8 *bytes;
	unsigned long start;
	unsigned long size;
};

/* Forgets, and then reads @stack in place of that part of memory. */
void space_use_copy(struct stack_copy stack);

bool space_read(struct space *space, unsigned long address, unsigned int size,
		unsigned long *value);

/* Fails unless there is code at @address. */
bool space_site(struct space *space, unsigned long address, struct site *site);

#endif /* TOOL_LIVE_SPACE_H */
