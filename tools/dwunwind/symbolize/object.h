/* SPDX-License-Identifier: GPL-2.0 */
/* The files behind the names that frames give, and where they were loaded. */
#ifndef TOOL_SYMBOLIZE_OBJECT_H
#define TOOL_SYMBOLIZE_OBJECT_H

#include "sample.h"

#define KERNEL_OBJECT "[kernel.kallsyms]"

enum object_kind {
	OBJECT_USER,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_ANONYMOUS, /* the vDSO, or code made at run time */
};

/* Each is said once for an object. */
enum object_note {
	NOTE_NO_DWARF = 1,
	NOTE_NO_MATCH = 2,
	NOTE_NO_BASE = 4,
};

/* Code at run time. Less @bias, it is a file offset or a link address. */
struct placement {
	u64 start;
	u64 end;
	u64 bias;
	bool to_offset;
};

/**
 * struct object - what frames name in parentheses
 * @name: as in the input
 * @kind: by @name
 * @image: for object_image()
 * @opened: @image has been looked for
 * @notes: the &enum object_note that have been said
 * @placements: the latest last
 * @nr_placements: their number
 * @matches: match.c's tree of the frames that it has searched for
 */
struct object {
	char *name;
	enum object_kind kind;
	struct image *image;
	bool opened;
	unsigned int notes;
	struct placement *placements;
	size_t nr_placements;
	void *matches;
};

/* A file from the command line, which stands in for others of its name. */
void object_add_file(const char *path);

/* Gives the objects of those files in turn, and then NULL. */
struct object *object_given(size_t index);

/* The kernel that made the recording, if that is not the running one. */
void object_set_release(const char *release);
bool object_kernel_is_running(void);

struct object *object_get(const char *name);

/* Says why, once, if it returns NULL. */
struct image *object_image(struct object *object);

void object_note(struct object *object, enum object_note note);

void object_place(struct object *object, struct placement placement);
struct object *object_placed_at(u64 address);

/* From an address at run time to one in @object's image, which is open. */
bool object_translate(const struct object *object, u64 address, u64 *pc);

#endif /* TOOL_SYMBOLIZE_OBJECT_H */
