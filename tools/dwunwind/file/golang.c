// SPDX-License-Identifier: GPL-2.0
#include "golang.h"

#include "core/source/gopclntab.h"

/* In a function's record: the numbers of the tables that follow it */
#define NR_PC_TABLES 28
#define PC_TABLE_OF_INLINING 2
#define DATA_OF_INLINING 3

/* What Go 1.20 moved. The last two are in an entry for an inlined call. */
static const struct layout {
	u32 record_size;
	u32 func_data; /* in the runtime's moduledata */
	u32 call_size;
	u32 call_name; /* followed by the PC that has the caller's line */
} layouts[] = { { 40, 304, 20, 12 }, { 44, 320, 16, 4 } };

/* @func_data is the address that a function's further data counts from, or 0. */
struct go_table {
	const struct elf_file *file;
	const struct layout *layout;
	struct dwu_gopclntab go;
	u64 func_data;
};

static struct dwu_cursor cursor_at(const struct elf_file *file, u64 address)
{
	u64 room = 0;
	const u8 *bytes = elf_file_loaded(file, address, &room);

	return dwu_cursor(bytes ?: file->image, bytes ? room : 0, false);
}

/* Finds the relocation that is at *@place or, if that is 0, that gives *@value. */
static bool find_relocation(const struct elf_file *file, u64 *place, u64 *value)
{
	GElf_Shdr header;
	Elf_Scn *scn = elf_file_section(file, ".rela.dyn", &header) ?:
			       elf_file_section(file, ".rela", &header);
	Elf_Data *data = elf_getdata(scn, NULL);
	GElf_Rela rela;

	for (int i = 0; gelf_getrela(data, i, &rela); i++) {
		if (*place ? rela.r_offset == *place :
			     rela.r_addend == *value) {
			*place = rela.r_offset;
			*value = rela.r_addend;
			return true;
		}
	}
	return false;
}

/* A position-independent program may have its pointers only in relocations. */
static u64 pointer_at(const struct elf_file *file, u64 address)
{
	struct dwu_cursor c = cursor_at(file, address);
	u64 value = dwu_unsigned(&c, 8);

	if (!value)
		find_relocation(file, &address, &value);
	return value;
}

/* Returns the address of @bytes in a section, or 0. */
static u64 search(const struct elf_file *file, const char *section,
		  const void *bytes, size_t size)
{
	const u8 *start, *found;
	GElf_Shdr header;

	if (!elf_file_section(file, section, &header))
		return 0;
	start = file->image + header.sh_offset;
	found = memmem(start, header.sh_size, bytes, size);
	return found ? header.sh_addr + (found - start) : 0;
}

/* The moduledata begins with pointers to the table and to its names. */
static u64 find_module(const struct go_table *t, u64 table)
{
	const u64 start[] = { table, table + t->go.names };
	u64 place =
		search(t->file, DWU_GO_MODULE_SECTION, start, sizeof(start)) ?:
			search(t->file, ".noptrdata", start, sizeof(start));

	if (!place)
		find_relocation(t->file, &place, &table);
	return place;
}

static u64 find_table(const struct elf_file *file)
{
	/* The magic numbers. Another linker than Go's may merge the section away. */
	static const char starts[][6] = { "\xf0\xff\xff\xff",
					  "\xf1\xff\xff\xff" };
	GElf_Shdr header;
	char start[8];
	u64 found = 0;

	if (elf_file_section(file, DWU_GO_SECTION, &header) ||
	    elf_file_section(file, DWU_GO_PIE_SECTION, &header))
		return header.sh_addr;
	if (!elf_file_has_section(file, ".go.buildinfo"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(starts) && !found; i++) {
		memcpy(start, starts[i], sizeof(*starts));
		start[6] = file->abi == &dwu_abi_x86 ? 1 :
						       4; /* the step of a PC */
		start[7] = 8; /* the size of a pointer */
		found = search(file, ".data.rel.ro", start, sizeof(start));
	}
	return found;
}

struct go_table *go_table_open(const struct elf_file *file)
{
	u64 table = find_table(file), module;
	struct dwu_cursor c = cursor_at(file, table);
	struct go_table t = { file };

	if (!table || !dwu_go_open(&t.go, c.pos, dwu_left(&c)))
		return NULL;
	t.layout = &layouts[t.go.has_start_line];
	module = find_module(&t, table);
	if (module) {
		t.go.text = pointer_at(file, module + DWU_GO_MODULE_TEXT);
		t.func_data = pointer_at(file, module + t.layout->func_data);
	}
	return t.go.text ? memcpy(xcalloc(1, sizeof(t)), &t, sizeof(t)) : NULL;
}

static u32 word_at(const struct dwu_gopclntab *go, u64 part, u64 offset)
{
	struct dwu_cursor c = dwu_go_at(go, part, offset);
	u32 word = dwu_unsigned(&c, 4);

	return c.failed ? U32_MAX : word;
}

/* Returns -1 where @table has no value. */
static s32 value_at(const struct go_table *t, const struct dwu_go_func *func,
		    u32 table, u64 pc)
{
	struct dwu_go_values values = dwu_go_values(&t->go, func, table);

	while (dwu_go_next_value(&values))
		if (pc < values.end)
			return values.value;
	return -1;
}

static const char *string_at(const struct go_table *t, u64 part, u32 offset)
{
	const char *text = dwu_go_string(&t->go, part, offset);

	return text && *text ? intern_text(text) : NULL;
}

static void read_line(const struct go_table *t, const struct dwu_go_func *func,
		      u64 pc, struct source_line *line)
{
	s32 file = value_at(t, func, func->file, pc);

	line->line = value_at(t, func, func->line, pc);
	if (file >= 0 && line->line >= 0)
		line->file = string_at(t, t->go.files,
				       word_at(&t->go, t->go.units,
					       4ULL * (func->unit + file)));
}

/* Adds the calls that are inlined at *@pc, and moves that to the outermost. */
static bool read_inlined(const struct go_table *t, u64 index,
			 const struct dwu_go_func *func, u64 *pc,
			 struct source *source)
{
	const struct dwu_gopclntab *go = &t->go;
	const struct layout *layout = t->layout;
	u64 record = go->funcs + word_at(go, go->funcs, 8 * index + 4);
	u64 nr_tables = word_at(go, record, NR_PC_TABLES),
	    tables = record + layout->record_size;
	u32 table = nr_tables > PC_TABLE_OF_INLINING ?
			    word_at(go, tables, 4 * PC_TABLE_OF_INLINING) :
			    0;
	u64 calls = t->func_data +
		    word_at(go, tables, 4 * (nr_tables + DATA_OF_INLINING));
	s32 call;

	while ((call = value_at(t, func, table, *pc)) >= 0) {
		struct dwu_cursor c = cursor_at(
			t->file, calls + (u64)call * layout->call_size +
					 layout->call_name);
		struct source_line *line = &source->lines[source->nr_lines - 1];

		line->function = string_at(t, go->names, dwu_unsigned(&c, 4));
		read_line(t, func, *pc, line);
		*pc = func->start + dwu_unsigned(&c, 4);
		if (!t->func_data || c.failed || !line->function ||
		    *pc >= func->end || source->nr_lines == MAX_SOURCE_LINES)
			return false;
		(void)array_add(source->lines, source->nr_lines);
	}
	return true;
}

bool go_table_read(const struct go_table *t, struct source *source)
{
	u64 pc = source->address - t->go.text, low = 0, high = t->go.nr_funcs;
	struct dwu_go_func func;

	while (high - low > 1) {
		u64 middle = low + (high - low) / 2;

		if (word_at(&t->go, t->go.funcs, 8 * middle) <= pc)
			low = middle;
		else
			high = middle;
	}
	if (!dwu_go_func(&t->go, low, &func) || pc < func.start ||
	    pc >= func.end)
		return false;
	if (read_inlined(t, low, &func, &pc, source)) {
		read_line(t, &func, pc, &source->lines[source->nr_lines - 1]);
	} else {
		/* The line would be an inlined function's. */
		source->nr_lines = 1;
		*source->lines = (struct source_line){};
	}
	source->lines[source->nr_lines - 1].function =
		string_at(t, t->go.names, func.name);
	source->start = t->go.text + func.start;
	source->has_dwarf = true;
	return true;
}
