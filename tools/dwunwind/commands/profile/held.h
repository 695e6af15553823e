/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A file is held open from its first sample on. It keeps its names then if it
 * is deleted, or if its container goes.
 */
#ifndef TOOL_PROFILE_HELD_H
#define TOOL_PROFILE_HELD_H

#include <sys/stat.h>

#include "output/profile.h"
#include "process/maps.h"

/* @object is 0 for code that only a perf map can name. The rest is private. */
struct held_file {
	u32 object;
	int fd;
	struct stat status;
	char root[sizeof(((struct maps *)0)->root)];
};

/* Never NULL. It is the owner of its object in @profile. */
struct held_file *hold_file(struct profile *profile, const struct maps *maps,
			    const struct mapping *mapping);

/* Makes @maps->root a path that outlives the process, if that still lives. */
void hold_root(struct maps *maps);

/* Returns NULL, and sets @object's advice, if it fails. */
struct image *held_image(struct profile_object *object);

#endif /* TOOL_PROFILE_HELD_H */
