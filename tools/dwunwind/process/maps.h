/* SPDX-License-Identifier: GPL-2.0 */
/* The executable mappings of a process, and the files behind them. */
#ifndef TOOL_MAPS_H
#define TOOL_MAPS_H

#include <sys/types.h>

#include "file/elffile.h"

/* What the kernel adds to the name of a file that is gone */
#define DELETED " (deleted)"

/*
 * @name is from intern(), and is empty for anonymous memory. @file is for the
 * owner of the maps to remember what it has found out.
 */
struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	dev_t device;
	u64 inode;
	const char *name;
	void *file;
};

/**
 * struct maps - an address space
 * @pid: a thread that uses it
 * @all: sorted, and disjoint
 * @count: their number
 * @prefix: what a chroot puts before each name, or NULL
 * @root: a path that leads to its root directory
 */
struct maps {
	pid_t pid;
	struct mapping *all;
	size_t count;
	const char *prefix;
	char root[32];
};

/* Sets errno if it fails. maps_deinit() is in order either way. */
bool maps_read(struct maps *maps, pid_t pid);
void maps_deinit(struct maps *maps);

/* Makes @tid the thread by which /proc is asked. */
void maps_set_thread(struct maps *maps, pid_t tid);

/* Follows an mmap(): @mapping takes the place of what it overlaps. */
void maps_insert(struct maps *maps, const struct mapping *mapping);

struct mapping *maps_find(const struct maps *maps, u64 address);

/* The length of a mapping's name, less DELETED */
size_t undeleted_length(const char *name);

/* Whether a name, from /proc or from perf, is that of memory with no real file */
bool is_anonymous(const char *name);

/* The name of @mapping's file as the process sees it. */
const char *mapping_name(const struct maps *maps,
			 const struct mapping *mapping);

/*
 * Returns a path to the very file that is mapped, even if that is deleted or in
 * a container, or NULL. The caller frees it.
 */
char *mapping_path(const struct maps *maps, const struct mapping *mapping);

/* Returns a descriptor of a copy of what is mapped, or -1. */
int mapping_copy(const struct maps *maps, const struct mapping *mapping);

/* Opens the mapped file, or a copy of the vDSO, as elf_file_open() does. */
bool mapping_open(const struct maps *maps, const struct mapping *mapping,
		  struct elf_file *file);

#endif /* TOOL_MAPS_H */
