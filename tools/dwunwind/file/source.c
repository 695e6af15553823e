// SPDX-License-Identifier: GPL-2.0
/*
 * libdw's own look-ups need .debug_aranges, which clang leaves out, and read a
 * whole unit for each address. This indexes the units' ranges once, and a
 * unit's functions when the first address falls into it.
 */
#include "source.h"

#include <dwarf.h>

#include "golang.h"
#include "plt.h"
#include "readable.h"

#define MAX_NESTING 256

bool source_skips_lines;

struct ranges {
	struct range *all;
	size_t count;
};

/* Where a unit's functions have been looked for */
enum reach {
	NOWHERE,
	IN_NAMESPACES,
	EVERYWHERE,
};

struct unit {
	Dwarf_Die die; /* has the line table */
	Dwarf_Die tree; /* has the functions: the same, or a split unit */
	struct ranges functions;
	enum reach indexed;
	bool is_listed; /* in .debug_aranges */
	bool lacks_split;
};

/* The code of a unit or of a function */
struct range {
	u64 start;
	u64 end;
	Dwarf_Die die;
	struct unit *unit;
};

struct source_index {
	Dwarf_Addr bias;
	struct ranges units;
	struct go_table *go;
	struct dict by_offset; /* struct unit */
	struct dict calls; /* struct ranges, by the DIE that holds them */
	struct dict known; /* struct source, by address */
	struct dict strings; /* names and paths, by what they are made from */
	bool has_units;
	bool lacks_split;
};

static void add_range(const struct image *image, struct ranges *ranges,
		      struct range range)
{
	/* Linkers leave the ranges of discarded code, at 0 or -1. */
	if (range.start < range.end &&
	    image_section(image, range.start + image->source->bias))
		*array_add(ranges->all, ranges->count) = range;
}

static void add_ranges(const struct image *image, struct ranges *ranges,
		       Dwarf_Die *die, struct unit *unit)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0)
		add_range(image, ranges,
			  (struct range){ start, end, *die, unit });
}

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return compare(a->start, b->start);
}

static int holds(const void *key, const void *element)
{
	const struct range *range = element;
	u64 address = *(const u64 *)key;

	return (address >= range->end) - (address < range->start);
}

static struct range *find_range(const struct ranges *ranges, u64 address)
{
	if (!ranges->count)
		return NULL;
	return bsearch(&address, ranges->all, ranges->count,
		       sizeof(*ranges->all), holds);
}

static struct unit *unit_at(struct source_index *index, Dwarf_Off offset)
{
	return dict_get(&index->by_offset, &offset, sizeof(offset),
			sizeof(struct unit));
}

/* To get them from the units instead, libdw has to read all their abbreviations. */
static void add_listed_ranges(struct image *image, Dwarf *dwarf)
{
	struct source_index *index = image->source;
	Dwarf_Aranges *listed;
	size_t count;

	if (dwarf_getaranges(dwarf, &listed, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;

		if (dwarf_getarangeinfo(dwarf_onearange(listed, i), &start,
					&size, &offset))
			continue;
		add_range(image, &index->units,
			  (struct range){ start, start + size,
					  .unit = unit_at(index, offset) });
		unit_at(index, offset)->is_listed = true;
	}
}

static struct source_index *index_of(struct image *image)
{
	if (!image->source) {
		image->source = xcalloc(1, sizeof(*image->source));
		image->source->go = go_table_open(&image->file);
	}
	return image->source;
}

static struct source_index *index_units(struct image *image)
{
	struct source_index *index = index_of(image);
	Dwarf_CU *cu = NULL;
	Dwarf_Die die, split;
	Dwarf *dwarf;
	u8 type;

	if (index->has_units)
		return index;
	index->has_units = true;
	dwarf = dwfl_module_getdwarf(image->module, &index->bias);
	if (dwarf)
		add_listed_ranges(image, dwarf);

	while (dwarf &&
	       !dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, &split)) {
		struct unit *unit;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = unit_at(index, dwarf_dieoffset(&die));
		unit->die = die;
		unit->tree = type == DW_UT_skeleton && split.addr ? split : die;
		unit->lacks_split = type == DW_UT_skeleton && !split.addr;
		index->lacks_split |= unit->lacks_split;
		if (!unit->is_listed)
			add_ranges(image, &index->units, &die, unit);
	}
	array_sort(index->units.all, index->units.count, by_start);
	return index;
}

bool source_available(struct image *image)
{
	return index_of(image)->go || index_units(image)->units.count;
}

bool source_lacks_split_units(struct image *image)
{
	return !index_of(image)->go && index_units(image)->lacks_split;
}

static void index_functions(const struct image *image, struct unit *unit,
			    Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram &&
		    !dwarf_hasattr(&die, DW_AT_declaration))
			add_ranges(image, &unit->functions, &die, unit);
		if (tag == DW_TAG_namespace || unit->indexed == EVERYWHERE)
			index_functions(image, unit, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/*
 * A few functions are defined inside classes or other functions. Most of a unit
 * is the inside of those, so it is read only when an address is not found.
 */
static struct range *find_function(const struct image *image, struct unit *unit,
				   u64 address)
{
	struct ranges *functions = &unit->functions;
	struct range *found;

	while (!(found = find_range(functions, address)) &&
	       unit->indexed != EVERYWHERE) {
		free(functions->all);
		*functions = (struct ranges){};
		unit->indexed++;
		index_functions(image, unit, &unit->tree, 0);
		array_sort(functions->all, functions->count, by_start);
	}
	return found;
}

/* Lists the inlined calls just below @parent, through any blocks. */
static void index_calls(const struct image *image, struct ranges *calls,
			Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			add_ranges(image, calls, &die, NULL);
		if (tag == DW_TAG_lexical_block)
			index_calls(image, calls, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/* Moves @die to the call inlined in it that has @address, if there is one. */
static bool find_inlined(const struct image *image, Dwarf_Die *die, u64 address)
{
	struct dict *known = &image->source->calls;
	struct ranges *calls = dict_find(known, &die->addr, sizeof(die->addr));
	const struct range *call;

	if (!calls) {
		calls = dict_add(known, &die->addr, sizeof(die->addr),
				 sizeof(*calls));
		index_calls(image, calls, die, 0);
		array_sort(calls->all, calls->count, by_start);
	}
	call = find_range(calls, address);
	if (call)
		*die = call->die;
	return call;
}

static const char *text_of(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Many addresses share each string, and demangling is slow. */
static const char **string_for(const struct image *image, const void *a,
			       const void *b)
{
	const void *key[] = { a, b };

	return dict_get(&image->source->strings, key, sizeof(key),
			sizeof(char *));
}

static const char *readable(const struct image *image, const char *symbol)
{
	const char **name = string_for(image, symbol, NULL);

	if (!*name)
		*name = intern_taken(readable_name(symbol));
	return *name;
}

static const char *function_name(const struct image *image, Dwarf_Die *die)
{
	const char *mangled = text_of(die, DW_AT_linkage_name) ?:
				      text_of(die, DW_AT_MIPS_linkage_name);
	const char *plain = text_of(die, DW_AT_name);
	const char *name = mangled ? readable(image, mangled) : NULL;

	/* In C, a linkage name is only an assembler's alias. */
	if (!plain || (name && strcmp(name, mangled)))
		return name;
	return intern_text(plain);
}

static const char *full_path(const struct image *image, struct unit *unit,
			     const char *file)
{
	const char **path, *directory;

	if (!file)
		return NULL;
	path = string_for(image, file, unit);
	if (*path)
		return *path;
	directory = text_of(&unit->die, DW_AT_comp_dir);
	if (*file == '/' || !directory || *directory != '/')
		*path = intern_text(file);
	else
		*path = intern_taken(xasprintf("%s/%s", directory, file));
	return *path;
}

static void set_call_site(const struct image *image, struct source_line *line,
			  struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, number;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute),
			    &file) ||
	    dwarf_getsrcfiles(&unit->die, &files, NULL))
		return;
	line->file =
		full_path(image, unit, dwarf_filesrc(files, file, NULL, NULL));
	if (!dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute),
			     &number))
		line->line = number;
}

/* Adds to the one line that @source has, from the outermost inwards. */
static void read_dwarf(struct image *image, struct source *source)
{
	u64 address = source->address - index_units(image)->bias;
	struct range *range = find_range(&image->source->units, address);
	struct source_line *line = source->lines;
	struct unit *unit;
	Dwarf_Line *row;

	/* The list may name a unit that is not there. */
	if (!range || !range->unit->die.addr)
		return;
	unit = range->unit;
	range = find_function(image, unit, address);
	/* The line could be an inlined function's, and would pass for its caller's. */
	if (!range && unit->lacks_split)
		return;
	source->has_dwarf = true;
	if (range) {
		Dwarf_Die die = range->die;

		if (!line->function) {
			line->function = function_name(image, &die);
			source->start = range->start + image->source->bias;
		}
		while (source->nr_lines < MAX_SOURCE_LINES &&
		       find_inlined(image, &die, address)) {
			if (!source_skips_lines)
				set_call_site(image, line, unit, &die);
			line = array_add(source->lines, source->nr_lines);
			line->function = function_name(image, &die);
		}
	}
	row = source_skips_lines ? NULL : dwarf_getsrc_die(&unit->die, address);
	if (row && !dwarf_lineno(row, &line->line))
		line->file =
			full_path(image, unit, dwarf_linesrc(row, NULL, NULL));
}

const struct source *source_at(struct image *image, u64 address)
{
	struct source_index *index = index_of(image);
	struct source *source =
		dict_find(&index->known, &address, sizeof(address));
	const struct symbol *symbol;
	struct source_line *line;

	if (source)
		return source;
	source = dict_add(&index->known, &address, sizeof(address),
			  sizeof(*source));
	source->address = address;
	line = array_add(source->lines, source->nr_lines);
	symbol = functions_find(&image->functions, address);
	if (symbol) {
		line->function = readable(image, symbol->name);
		source->start = symbol->addr;
	} else {
		line->function = plt_name(image, address, &source->start);
	}
	if (index->go && go_table_read(index->go, source))
		return source;
	read_dwarf(image, source);
	if (!source->lines->function)
		source->start = image_fde_start(image, address);
	for (size_t i = 0, j = source->nr_lines - 1; i < j; i++, j--)
		swap(source->lines[i], source->lines[j]);
	return source;
}

const struct source *source_of_name(const char *function)
{
	static struct dict known;
	struct {
		struct source source;
		struct source_line line;
	} *both = dict_get(&known, &function, sizeof(function), sizeof(*both));

	both->line.function = function;
	both->source = (struct source){ .lines = &both->line, .nr_lines = 1 };
	return &both->source;
}

void source_forget(struct image *image)
{
	struct source_index *index = image->source;
	struct source *source;
	struct ranges *calls;
	struct unit *unit;

	if (!index)
		return;
	dict_for_each(source, &index->known)
		free(source->lines);
	dict_for_each(calls, &index->calls)
		free(calls->all);
	dict_for_each(unit, &index->by_offset)
		free(unit->functions.all);
	dict_clear(&index->known);
	dict_clear(&index->calls);
	dict_clear(&index->by_offset);
	dict_clear(&index->strings);
	free(index->units.all);
	free(index->go);
	free(index);
}
