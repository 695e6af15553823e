// SPDX-License-Identifier: GPL-2.0
#include "match.h"

#include "file/readable.h"

struct match match_symbol(struct image *image, const struct clue *clue,
			  u64 address, u64 mask)
{
	const struct namesake *n = image_symbols_named(image, clue->symbol);
	struct match match = {};

	for (; n; n = n->next) {
		const struct symbol *s = n->symbol;
		u64 offset = clue->has_offset ? clue->offset :
						(address - s->addr) & mask;
		u64 pc = s->addr + offset;

		/* perf and kallsyms count padding as part of a function. */
		if (((pc ^ address) & mask) ||
		    (offset > s->reach && mask != U64_MAX) ||
		    (!clue->has_offset &&
		     (offset > s->reach || s->reach > mask)) ||
		    (clue->size && s->size > clue->size) ||
		    (match.count && pc == match.pc))
			continue;
		match.count++;
		match.pc = pc;
	}
	return match;
}

static struct match match_section(const struct image *image,
				  const struct clue *clue)
{
	struct match match = {};

	for (size_t i = 0; i < image->nr_sections; i++) {
		const struct code_section *s = &image->sections[i];

		if (!strcmp(s->name, clue->symbol) && clue->offset <= s->size) {
			match.count++;
			match.pc = s->start + clue->offset;
		}
	}
	return match;
}

struct match match_anywhere(struct image *image, const struct clue *clue)
{
	struct match match = match_symbol(image, clue, 0, 0), inside;
	const struct code_section *first = image->sections;

	if (!match.count)
		return match_section(image, clue);
	if (match.count == 1 || !clue->has_address)
		return match;
	/*
	 * Static functions in a module can share a name. Its first section of
	 * code starts a page, so the address tells those in it apart.
	 */
	inside = match_symbol(image, clue, clue->address + first->start,
			      USER_MASK);
	if (inside.count == 1 && image_section(image, inside.pc - 1) == first)
		return inside;
	return match;
}
