/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which a user names some code. */
#ifndef TOOL_PLACE_H
#define TOOL_PLACE_H

#include "file/binary.h"

struct extent {
	u64 start;
	u64 end;
};

struct extents {
	struct extent *items;
	size_t count;
};

/*
 * Finds what @text names: a function or a section; or one address, given as a
 * number, as NAME+OFFSET, or as +OFFSET into the file. Several functions may
 * have one name. A failure sets @binary->file.error. The caller frees the items.
 */
bool place_parse(struct binary *binary, const char *text,
		 struct extents *found);

#endif /* TOOL_PLACE_H */
