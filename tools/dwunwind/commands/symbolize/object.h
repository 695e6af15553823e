/* SPDX-License-Identifier: GPL-2.0 */
/* The files behind the names that frames give, and where they were loaded. */
#ifndef TOOL_SYMBOLIZE_OBJECT_H
#define TOOL_SYMBOLIZE_OBJECT_H

#include "sample.h"

enum object_kind {
	OBJECT_USER,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_ANONYMOUS, /* the vDSO, or code made at run time */
};

static inline bool is_kernel_kind(enum object_kind kind)
{
	return kind == OBJECT_KERNEL || kind == OBJECT_MODULE;
}

/* Each is said once for an object. */
enum object_note {
	NOTE_NO_DWARF = 1,
	NOTE_NO_MATCH = 2,
	NOTE_NO_BASE = 4,
	NOTE_UNCERTAIN = 8,
	NOTE_NO_SPLIT = 16,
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
 * @name: as in the input, from intern()
 * @kind: by @name
 * @id: the build ID that the recording gives it, if any
 * @certain: it is known to be the file that ran, and not only to have its path
 * @build: an object with this name and a build ID, if the recording has one
 * @mapped: the object of the last mapping with this name in the recording
 * @inode: that mapping's, or 0
 * @several_builds: the recording has more than one file with this name
 * @image: for object_image()
 * @opened: @image has been looked for
 * @notes: the &enum object_note that have been said
 * @contradicted_in: the last sample with a frame that does not match @image
 * @placements: the latest last
 * @nr_placements: their number
 * @matches: match.c's results
 */
struct object {
	const char *name;
	enum object_kind kind;
	struct build_id id;
	bool certain;
	struct object *build;
	const struct object *mapped;
	u64 inode;
	bool several_builds;
	struct image *image;
	bool opened;
	unsigned int notes;
	u64 contradicted_in;
	struct placement *placements;
	size_t nr_placements;
	struct dict matches;
};

/* A file from the command line, which stands in for others of its name. */
void object_add_file(const char *path);

/* Gives the objects of those files in turn, and then NULL. */
struct object *object_given(size_t index);

/* Whether the recording is from this boot of this kernel. */
bool object_kernel_is_running(void);

/* Whatever is at the path @name now */
struct object *object_get(const char *name);

/* The file that was at that path: by its build ID, or as @process has it. */
struct object *object_get_build(const struct object *name,
				const struct build_id *id);
struct object *object_get_mapped(struct object *name,
				 const struct process *process,
				 const struct mapping *mapping);

/* Takes @build's file from @process, if that has it. */
void object_try_process(struct object *build, const struct process *process);

/* Says why, once, if it returns NULL. */
struct image *object_image(struct object *object);

void object_note(struct object *object, enum object_note note);

void object_place(struct object *object, struct placement placement);

/* From @frame's address at run time to one in @object's image, which is open. */
bool object_translate(const struct object *object, const struct frame *frame,
		      u64 *pc);

#endif /* TOOL_SYMBOLIZE_OBJECT_H */
