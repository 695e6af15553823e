// SPDX-License-Identifier: GPL-2.0
#include "match.h"

#include <search.h>

/* Loading leaves these bits of an address as they are. */
#define USER_MASK 0xfffULL
#define KERNEL_MASK 0xffffULL

/* A search by name, and its result */
struct match {
	u64 address;
	u64 offset;
	char *symbol;
	unsigned int count;
	u64 pc;
};

/*
 * Counts the places that @frame's symbol and offset can mean, and that agree
 * with @address in the bits of @mask.
 */
static void search_symbols(const struct image *image, const struct frame *frame,
			   u64 address, u64 mask, struct match *match)
{
	match->count = 0;
	for (size_t i = 0; i < image->nr_symbols; i++) {
		const struct image_symbol *s = &image->symbols[i];
		u64 offset = frame->has_offset ? frame->offset :
						 (address - s->start) & mask;
		u64 pc = s->start + offset;

		/* perf and kallsyms count padding as part of a function. */
		if (((pc ^ address) & mask) ||
		    (offset > s->size && mask != U64_MAX) ||
		    (!frame->has_offset &&
		     (offset > s->size || s->size > mask)) ||
		    (frame->size && s->sized && s->size > frame->size) ||
		    (match->count && pc == match->pc) ||
		    !symbol_is_named(s->name, frame->symbol))
			continue;
		match->count++;
		match->pc = pc;
	}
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

static void search_user(const struct object *object, const struct frame *frame,
			struct match *match)
{
	const struct image *image = object->image;
	u64 pc;

	if (image_address(image, frame->address, &pc))
		search_symbols(image, frame, pc, U64_MAX, match);
	if (!match->count)
		search_symbols(image, frame, frame->address, U64_MAX, match);
	if (!match->count && object_translate(object, frame->address, &pc))
		search_symbols(image, frame, pc, U64_MAX, match);
	if (!match->count && image->file.header.e_type == ET_DYN &&
	    frame->address > image->file.size)
		search_symbols(image, frame, frame->address, USER_MASK, match);
}

static void search(const struct object *object, const struct frame *frame,
		   struct match *match)
{
	const struct image *image = object->image;

	if (!frame->has_address || object->kind == OBJECT_MODULE) {
		/* Each section of a module moves on its own. */
		search_symbols(image, frame, 0, 0, match);
		if (match->count > 1 && frame->has_address)
			search_symbols(image, frame, frame->address, USER_MASK,
				       match);
		if (!match->count)
			search_sections(image, frame, match);
	} else if (object->kind == OBJECT_KERNEL) {
		search_symbols(image, frame, frame->address, KERNEL_MASK,
			       match);
	} else {
		search_user(object, frame, match);
	}
}

static int by_frame(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	if (a->address != b->address)
		return compare(a->address, b->address);
	return compare(a->offset, b->offset) ?: strcmp(a->symbol, b->symbol);
}

bool match_by_name(struct object *object, const struct frame *frame, u64 *pc)
{
	struct match key = { frame->address, frame->offset, frame->symbol };
	struct match **known = tfind(&key, &object->matches, by_frame);
	struct match *match = known ? *known : xcalloc(1, sizeof(*match));

	if (!known) {
		*match = key;
		match->symbol = xstrdup(frame->symbol);
		search(object, frame, match);
		must(tsearch(match, &object->matches, by_frame));
	}
	*pc = match->pc;
	return match->count == 1;
}
