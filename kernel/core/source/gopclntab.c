// SPDX-License-Identifier: GPL-2.0
#include "core/source/gopclntab.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
/* In the list of functions: the start of one, and the offset of its record. */
#define ENTRY_SIZE 8
#define MAX_STRING 4096

/* Returns false if @data is not a table in a form that we know. */
bool dwu_go_open(struct dwu_gopclntab *go, const u8 *data, size_t size)
{
	struct dwu_cursor c = dwu_cursor(data, size, false);
	u32 magic = dwu_unsigned(&c, 4);

	*go = (struct dwu_gopclntab){ data, size };
	go->has_start_line = magic == MAGIC_1_20;
	dwu_skip(&c, 2);
	go->pc_step = dwu_u8(&c);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || dwu_u8(&c) != 8)
		return false;
	go->nr_funcs = dwu_unsigned(&c, 8);
	dwu_skip(&c, 8); /* the number of files */
	go->text = dwu_unsigned(&c, 8);
	go->names = dwu_unsigned(&c, 8);
	go->units = dwu_unsigned(&c, 8);
	go->files = dwu_unsigned(&c, 8);
	go->values = dwu_unsigned(&c, 8);
	go->funcs = dwu_unsigned(&c, 8);
	return !c.failed && go->pc_step && go->funcs < size &&
	       go->nr_funcs <= (size - go->funcs) / ENTRY_SIZE;
}

/* Gets function number @index. Returns false if there is none, or it is damaged. */
bool dwu_go_func(const struct dwu_gopclntab *go, u64 index,
		 struct dwu_go_func *func)
{
	struct dwu_cursor list = dwu_go_at(go, go->funcs, index * ENTRY_SIZE),
			  c;

	func->start = dwu_unsigned(&list, 4);
	c = dwu_go_at(go, go->funcs, dwu_unsigned(&list, 4));
	func->end = dwu_unsigned(&list, 4);

	dwu_skip(&c, 4); /* its start, again */
	func->name = dwu_unsigned(&c, 4);
	dwu_skip(&c,
		 8); /* its arguments' size, and its call of deferreturn() */
	func->sp = dwu_unsigned(&c, 4);
	func->file = dwu_unsigned(&c, 4);
	func->line = dwu_unsigned(&c, 4);
	dwu_skip(&c, 4); /* the number of its other tables */
	func->unit = dwu_unsigned(&c, 4);
	dwu_skip(&c, go->has_start_line ? 5 : 1); /* that, and its ID */
	func->flags = dwu_u8(&c);
	return index < go->nr_funcs && !list.failed && !c.failed &&
	       func->start <= func->end;
}

/* Returns the string at @offset in @go->names or @go->files, or NULL. */
const char *dwu_go_string(const struct dwu_gopclntab *go, u64 part, u32 offset)
{
	struct dwu_cursor c = dwu_go_at(go, part, offset);

	if (!memchr(c.pos, 0, min_t(size_t, dwu_left(&c), MAX_STRING)))
		return NULL;
	return (const char *)c.pos;
}

/* Starts on a @table of @func, such as @func->sp. */
struct dwu_go_values dwu_go_values(const struct dwu_gopclntab *go,
				   const struct dwu_go_func *func, u32 table)
{
	return (struct dwu_go_values){
		/* Offset 0 means that the function has no such table. */
		.cursor = dwu_go_at(go, go->values, table ?: go->size),
		.pc_step = go->pc_step,
		.value = -1,
		.end = func->start,
	};
}

/* Moves to the next range, which is never empty. Returns false at the end. */
bool dwu_go_next_value(struct dwu_go_values *values)
{
	u32 change = dwu_uleb(&values->cursor);
	u32 length = dwu_uleb(&values->cursor);

	/* Only the first range may leave the value as it is. */
	if (!length || (!change && values->has_begun))
		return false;
	/* The lowest bit of a change is its sign. */
	values->value = (u32)values->value + (change >> 1 ^ -(change & 1));
	values->has_begun = true;
	values->start = values->end;
	values->end += (u64)length * values->pc_step;
	return true;
}
