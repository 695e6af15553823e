/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the table of functions that Go's linker puts in every program, stripped
 * or not. This is its 64-bit, little-endian form, from Go 1.18 on. All of it is
 * untrusted.
 */
#ifndef DWU_GOPCLNTAB_H
#define DWU_GOPCLNTAB_H

#include "core/cursor.h"

/* The table's section, and its name in a position-independent program. */
#define DWU_GO_SECTION ".gopclntab"
#define DWU_GO_PIE_SECTION ".data.rel.ro.gopclntab"
/* From Go 1.26 on, &dwu_gopclntab.text is only here, at this offset. */
#define DWU_GO_MODULE_SECTION ".go.module"
#define DWU_GO_MODULE_TEXT 176

/* In &dwu_go_func.flags */
#define DWU_GO_TOP_FRAME 1 /* Go's own tracebacks end here */
#define DWU_GO_WRITES_SP 2 /* it changes SP in ways that @sp does not show */

/**
 * struct dwu_gopclntab - the table. Its parts are given as offsets in @data.
 * @data: the section
 * @size: its size
 * @text: the address that functions count from, or 0 if it has to be filled in
 * @nr_funcs: the number of functions, which are sorted by address
 * @names: the functions' names
 * @units: for each compilation unit, 32-bit offsets in @files
 * @files: the names of the source files
 * @values: the tables that give a value for each PC
 * @funcs: the list of functions
 * @pc_step: the unit of the distances in @values
 * @has_start_line: a function's record has the field that Go 1.20 added
 */
struct dwu_gopclntab {
	const u8 *data;
	size_t size;
	u64 text;
	u64 nr_funcs;
	u64 names;
	u64 units;
	u64 files;
	u64 values;
	u64 funcs;
	u8 pc_step;
	bool has_start_line;
};

/**
 * struct dwu_go_func - one function
 * @start: its distance from &dwu_gopclntab.text
 * @end: likewise for the next function's start
 * @name: an offset in &dwu_gopclntab.names
 * @sp: for dwu_go_values(): how far SP is below where it was on entry
 * @file: likewise: an index in &dwu_gopclntab.units, less @unit
 * @line: likewise: the line in that file
 * @unit: see @file
 * @flags: %DWU_GO_TOP_FRAME and so on
 */
struct dwu_go_func {
	u32 start;
	u32 end;
	u32 name;
	u32 sp;
	u32 file;
	u32 line;
	u32 unit;
	u8 flags;
};

/* @value holds in [@start, @end), which count as in &struct dwu_go_func. */
struct dwu_go_values {
	struct dwu_cursor cursor;
	u8 pc_step;
	bool has_begun;
	s32 value;
	u64 start;
	u64 end;
};

/* Returns a cursor at @offset in one of the table's parts. */
static inline struct dwu_cursor dwu_go_at(const struct dwu_gopclntab *go,
					  u64 part, u64 offset)
{
	struct dwu_cursor c = dwu_cursor(go->data, go->size, false);

	dwu_skip(&c, part);
	dwu_skip(&c, offset);
	return c;
}

bool dwu_go_open(struct dwu_gopclntab *go, const u8 *data, size_t size);
bool dwu_go_func(const struct dwu_gopclntab *go, u64 index,
		 struct dwu_go_func *func);
const char *dwu_go_string(const struct dwu_gopclntab *go, u64 part, u32 offset);
struct dwu_go_values dwu_go_values(const struct dwu_gopclntab *go,
				   const struct dwu_go_func *func, u32 table);
bool dwu_go_next_value(struct dwu_go_values *values);

#endif /* DWU_GOPCLNTAB_H */
