/* SPDX-License-Identifier: GPL-2.0 */
/* The executable mappings of a running process. */
#ifndef TOOL_MAPS_H
#define TOOL_MAPS_H

#include <sys/types.h>

#include "util.h"

/* @name is empty for anonymous memory. */
struct mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 inode;
	const char *name;
};

struct maps {
	struct mapping *all;
	size_t count;
	char *text;
};

/* Sets errno if it fails. maps_deinit() is in order either way. */
bool maps_read(struct maps *maps, pid_t pid);
void maps_deinit(struct maps *maps);

#endif /* TOOL_MAPS_H */
