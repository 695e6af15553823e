/* SPDX-License-Identifier: GPL-2.0 */
/* Symbol tables, in the addresses of &elf_file.section_addrs. */
#ifndef TOOL_SYMBOLS_H
#define TOOL_SYMBOLS_H

#include "elffile.h"

#define PADDING_PREFIX "__pfx_"

/*
 * @section is 0 for one that is undefined, absolute or common. @reach is @size
 * or, if that is 0, the distance to the next function or the section's end.
 */
struct symbol {
	u64 addr;
	const char *name;
	u64 size;
	u64 reach;
	u32 section;
	u8 type;
	u8 binding;
};

/* A table as the file has it. */
struct symtab {
	const struct elf_file *file;
	Elf_Data *symbols;
	Elf_Data *sections;
	Elf_Data *names;
	size_t count;
};

/* @type is SHT_SYMTAB or SHT_DYNSYM. With none, @symtab is left empty. */
bool symtab_init(struct symtab *symtab, const struct elf_file *file, int type);
bool symtab_get(const struct symtab *symtab, size_t index,
		struct symbol *symbol);

/* Is it a name that a person gives to code, and not the assembler's own? */
bool symbol_is_function(const struct symbol *symbol);
/* The same, and it lies in a section of code. */
bool symbol_names_code(const struct symtab *symtab,
		       const struct symbol *symbol);

/*
 * The symbols that name code. The first @count are sorted, and are one for each
 * function. The rest, up to @total, are aliases, and labels within functions.
 */
struct functions {
	struct symbol *items;
	size_t count;
	size_t total;
};

/* Takes over @items. The @reach of one with no size is to its section's end. */
void functions_index(struct functions *functions, struct symbol *items,
		     size_t total);
void functions_init(struct functions *functions, const struct symtab *symtab);
void functions_deinit(struct functions *functions);

/* Returns the number of functions at or before @addr. */
size_t functions_rank(const struct functions *functions, u64 addr);

/* Returns the innermost function that has @addr, or NULL. */
const struct symbol *functions_find(const struct functions *functions,
				    u64 addr);

#endif /* TOOL_SYMBOLS_H */
