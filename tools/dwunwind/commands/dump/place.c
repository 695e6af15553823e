// SPDX-License-Identifier: GPL-2.0
#include "place.h"

#include <ctype.h>
#include <errno.h>

static bool parse_hex(const char *text, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 16);
	return isxdigit((u8)*text) && !*end && !errno;
}

/* Adds the whole of it, or just the address at *@offset. */
static void add_extent(struct extents *found, u64 addr, u64 size,
		       const u64 *offset)
{
	struct extent new = { addr, addr + size };

	if (offset)
		new = (struct extent){ addr + *offset, addr + *offset + 1 };
	for (size_t i = 0; i < found->count; i++)
		if (found->items[i].start == new.start)
			return;
	*array_add(found->items, found->count) = new;
}

/* The name is @length bytes. A symbol's may go on with "@VERSION". */
static bool find_name(struct binary *b, const char *name, size_t length,
		      const u64 *offset, struct extents *found)
{
	const struct functions *functions = binary_functions(b);

	for (size_t i = 0; i < functions->total; i++) {
		const struct symbol *s = &functions->items[i];

		if (!strncmp(s->name, name, length) &&
		    (!s->name[length] || s->name[length] == '@'))
			add_extent(found, s->addr, s->reach, offset);
	}
	for (size_t i = 0; i < b->nr_code; i++) {
		const struct code *code = &b->code[i];

		if (code->name && !strncmp(code->name, name, length) &&
		    !code->name[length])
			add_extent(found, code->addr, code->size, offset);
	}
	return found->count;
}

static bool find_file_offset(struct binary *b, u64 offset,
			     struct extents *found)
{
	for (size_t i = 0; i < b->nr_code; i++) {
		u64 within = offset - b->code[i].offset;

		if (within < b->code[i].size && b->code[i].bytes)
			add_extent(found, b->code[i].addr, 0, &within);
	}
	return found->count ||
	       elf_file_fail(
		       &b->file,
		       "no code at offset 0x%llx; is this the file that ran?",
		       offset);
}

bool place_parse(struct binary *b, const char *text, struct extents *found)
{
	bool by_section = b->kind == BINARY_OBJECT || b->kind == BINARY_MODULE;
	const char *plus = strrchr(text, '+');
	u64 number;

	*found = (struct extents){};
	if (plus && parse_hex(plus + 1, &number)) {
		if (plus == text)
			return find_file_offset(b, number, found);
		if (find_name(b, text, plus - text, &number, found))
			return true;
	}
	if (find_name(b, text, strlen(text), NULL, found))
		return true;
	if (!parse_hex(text, &number))
		return elf_file_fail(
			&b->file,
			"no function '%s'; give a name that nm shows, or an address in hex",
			text);
	add_extent(found, by_section && b->nr_code ? b->code[0].addr : 0, 0,
		   &number);
	return true;
}
