/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counted stacks. Each is a path in a tree of locations, so a caller that many
 * stacks share is stored once. A location may get its names at any time before
 * the profile is written. All strings are from intern().
 */
#ifndef TOOL_OUTPUT_PROFILE_H
#define TOOL_OUTPUT_PROFILE_H

#include "file/source.h"
#include "set.h"

enum code_kind {
	CODE_LABEL, /* no code: an event, a process, or a remark */
	CODE_NATIVE,
	CODE_KERNEL,
	CODE_GENERATED,
	CODE_INTERPRETED,
	NR_CODE_KINDS
};

/*
 * A file, or whatever else holds code. Objects with one name differ by @owner.
 * @advice says what would give names to the functions that have none.
 */
struct profile_object {
	const char *name;
	void *owner;
	enum code_kind kind;
	const char *build_id;
	const char *advice;
};

/* A line in a function, which is inlined at the line @caller unless that is 0 */
struct profile_line {
	const char *function;
	const char *file;
	int number;
	u32 caller;
	bool is_made_up; /* the function has no name of its own */
};

/*
 * @variant tells apart locations at one address. @line is the innermost. With
 * none, the location is left out of the stacks that it is in.
 */
struct profile_location {
	u64 address;
	u32 object;
	u32 variant;
	u32 line;
};

/* @weight is that of the stacks that end here. A caller has a lower number. */
struct profile_node {
	u32 caller;
	u32 location;
	u64 weight;
};

/**
 * struct profile - zeroed, it is empty
 * @objects: these four refer to each other by number
 * @lines: see above
 * @locations: see above
 * @nodes: see above
 * @title: for people
 * @type: what the weights measure, such as "samples"
 * @unit: theirs, as pprof names it; NULL for a count
 * @period: the nanoseconds of CPU time that a sample stands for, or 0
 * @start: in nanoseconds since 1970, or 0
 * @duration: in nanoseconds, or 0
 * @shows_lines: frames on different lines stay apart. pprof always has lines.
 */
struct profile {
	SET_OF(struct profile_object) objects;
	SET_OF(struct profile_line) lines;
	SET_OF(struct profile_location) locations;
	SET_OF(struct profile_node) nodes;
	const char *title;
	const char *type;
	const char *unit;
	u64 period;
	u64 start;
	u64 duration;
	bool shows_lines;
};

u32 profile_object(struct profile *p, const char *name, void *owner,
		   enum code_kind kind);

/* Returns the innermost line. A function with no name gets one after @object. */
u32 profile_lines(struct profile *p, u32 object, const struct source *source);

/* Returns a location that shows as @text. */
u32 profile_label(struct profile *p, const char *text);

static inline u32 profile_location(struct profile *p, u32 object, u64 address,
				   u32 variant)
{
	const struct profile_location location = { address, object, variant };

	return set_get(&p->locations, variant, &location);
}

/* @caller is 0 for a root. */
static inline u32 profile_node(struct profile *p, u32 caller, u32 location)
{
	const struct profile_node node = { caller, location };

	return set_get(&p->nodes, location, &node);
}

static inline enum code_kind profile_kind(const struct profile *p, u32 location)
{
	return p->objects.at[p->locations.at[location].object].kind;
}

#endif /* TOOL_OUTPUT_PROFILE_H */
