/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a running process has mapped, with their symbols. */
#ifndef TOOL_SYMBOLIZE_PROCESS_H
#define TOOL_SYMBOLIZE_PROCESS_H

#include "file/image.h"
#include "maps.h"

/* The mappings as they were when it was opened. @by_name is private. */
struct process {
	struct maps maps;
	struct dict by_name;
};

/* Takes a thread's ID too. Returns NULL, with errno set, on failure. */
struct process *process_open(pid_t pid);
void process_close(struct process *process);

/*
 * Finds a mapping of the file that the process knows as @name, deleted since or
 * not. Returns NULL if it has mapped two files of that name.
 */
const struct mapping *process_mapping_named(const struct process *process,
					    const char *name);

/* Returns NULL if no ELF file is to be had. Processes share their images. */
struct image *process_image(const struct process *process,
			    const struct mapping *mapping);

#endif /* TOOL_SYMBOLIZE_PROCESS_H */
