// SPDX-License-Identifier: GPL-2.0
#include "match.h"

#include "file/readable.h"

/* Loading leaves these bits of an address as they are. */
#define USER_MASK 0xfffULL
#define KERNEL_MASK 0xffffULL

/* The number of places that agree with a frame, and the last of them */
struct match {
	unsigned int count;
	u64 pc;
};

/*
 * Counts the places that @frame's symbol and offset can mean, and that agree
 * with @address in the bits of @mask.
 */
static void search_symbols(struct image *image, const struct frame *frame,
			   u64 address, u64 mask, struct match *match)
{
	const struct namesake *n = image_symbols_named(image, frame->symbol);

	for (match->count = 0; n; n = n->next) {
		const struct image_symbol *s = n->symbol;
		u64 offset = frame->has_offset ? frame->offset :
						 (address - s->start) & mask;
		u64 pc = s->start + offset;

		/* perf and kallsyms count padding as part of a function. */
		if (((pc ^ address) & mask) ||
		    (offset > s->size && mask != U64_MAX) ||
		    (!frame->has_offset &&
		     (offset > s->size || s->size > mask)) ||
		    (frame->size && s->sized && s->size > frame->size) ||
		    (match->count && pc == match->pc))
			continue;
		match->count++;
		match->pc = pc;
	}
}

/*
 * Static functions in a module can share a name. Its first section of code is
 * loaded at the start of a page, so the address tells those in it apart.
 */
static void search_first_section(struct image *image, const struct frame *frame,
				 struct match *match)
{
	const struct code_section *first = image->sections;
	struct match found;

	search_symbols(image, frame, frame->address + first->start, USER_MASK,
		       &found);
	if (found.count == 1 && image_section(image, found.pc - 1) == first)
		*match = found;
}

static void search_sections(const struct image *image,
			    const struct frame *frame, struct match *match)
{
	for (size_t i = 0; i < image->nr_sections; i++) {
		const struct code_section *s = &image->sections[i];

		if (!strcmp(s->name, frame->symbol) &&
		    frame->offset <= s->size) {
			match->count++;
			match->pc = s->start + frame->offset;
		}
	}
}

/* Most frames are just where their address says, and need no index of names. */
static bool is_at(const struct image *image, const struct frame *frame, u64 pc)
{
	const struct image_symbol *s =
		image_symbol(image, pc - !!frame->offset);
	const struct image_symbol *alias = s;

	if (!s || (frame->has_offset && pc - s->start != frame->offset))
		return false;
	while (!symbol_is_named(alias->name, frame->symbol))
		if (alias == image->symbols || (--alias)->start != s->start)
			return false;
	return true;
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

static void search_user(const struct object *object, const struct frame *frame,
			struct match *match)
{
	struct image *image = object->image;
	u64 pc;

	if (image_address(image, frame->address, &pc))
		search_symbols(image, frame, pc, U64_MAX, match);
	if (!match->count)
		search_symbols(image, frame, frame->address, U64_MAX, match);
	if (!match->count && object_translate(object, frame, &pc))
		search_symbols(image, frame, pc, U64_MAX, match);
	if (!match->count && image->file.header.e_type == ET_DYN &&
	    frame->address > image->file.size)
		search_symbols(image, frame, frame->address, USER_MASK, match);
}

static void search(const struct object *object, const struct frame *frame,
		   struct match *match)
{
	struct image *image = object->image;

	if (search_by_address(object, frame, &match->pc)) {
		match->count = 1;
	} else if (!frame->has_address || object->kind == OBJECT_MODULE) {
		/* Each section of a module moves on its own. */
		search_symbols(image, frame, 0, 0, match);
		if (match->count > 1 && frame->has_address)
			search_first_section(image, frame, match);
		if (!match->count)
			search_sections(image, frame, match);
	} else if (object->kind == OBJECT_KERNEL) {
		search_symbols(image, frame, frame->address, KERNEL_MASK,
			       match);
	} else {
		search_user(object, frame, match);
	}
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
		search(object, frame, match);
	}
	*pc = match->pc;
	return match->count;
}
