// SPDX-License-Identifier: GPL-2.0
#include "match.h"

#include "file/readable.h"
#include "names/match.h"

/* Most frames are just where their address says, and need no index of names. */
static bool is_at(const struct image *image, const struct frame *frame, u64 pc)
{
	const struct symbol *s =
		functions_find(&image->functions, pc - !!frame->offset);

	return s && (!frame->has_offset || pc - s->addr == frame->offset) &&
	       symbol_is_named(s->name, frame->symbol);
}

static bool search_by_address(const struct object *object,
			      const struct frame *frame, u64 *pc)
{
	const struct image *image = object->image;

	if (!frame->has_address || object->kind == OBJECT_MODULE)
		return false;
	return (image_address(image, frame->address, pc) &&
		is_at(image, frame, *pc)) ||
	       (object_translate(object, frame, pc) &&
		is_at(image, frame, *pc));
}

static struct match search_user(const struct object *object,
				const struct frame *frame,
				const struct clue *clue)
{
	struct image *image = object->image;
	struct match match = {};
	u64 pc;

	if (image_address(image, frame->address, &pc))
		match = match_symbol(image, clue, pc, U64_MAX);
	if (!match.count)
		match = match_symbol(image, clue, frame->address, U64_MAX);
	if (!match.count && object_translate(object, frame, &pc))
		match = match_symbol(image, clue, pc, U64_MAX);
	if (!match.count && image->file.header.e_type == ET_DYN &&
	    frame->address > image->file.size)
		match = match_symbol(image, clue, frame->address, USER_MASK);
	return match;
}

static struct match search(const struct object *object,
			   const struct frame *frame)
{
	const struct clue clue = {
		.symbol = frame->symbol,
		.offset = frame->offset,
		.size = frame->size,
		.address = frame->address,
		.has_offset = frame->has_offset,
		.has_address = frame->has_address,
	};
	struct match match = { .count = 1 };

	if (search_by_address(object, frame, &match.pc))
		return match;
	if (!frame->has_address || object->kind == OBJECT_MODULE)
		return match_anywhere(object->image, &clue);
	if (object->kind == OBJECT_KERNEL)
		return match_symbol(object->image, &clue, frame->address,
				    KERNEL_MASK);
	return search_user(object, frame, &clue);
}

unsigned int match_by_name(struct object *object, const struct frame *frame,
			   u64 *pc)
{
	const u64 key[] = { frame->address, frame->offset,
			    (uintptr_t)frame->symbol };
	struct match *match = dict_find(&object->matches, key, sizeof(key));

	if (!match) {
		match = dict_add(&object->matches, key, sizeof(key),
				 sizeof(*match));
		*match = search(object, frame);
	}
	*pc = match->pc;
	return match->count;
}
