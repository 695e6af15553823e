/* SPDX-License-Identifier: GPL-2.0 */
/* Symbol tables, in the addresses of &elf_file.section_addrs. */
#ifndef TOOL_SYMBOLS_H
#define TOOL_SYMBOLS_H

#include "elffile.h"

/* @section is 0 for one that is undefined, absolute or common. */
struct symbol {
	u64 addr;
	const char *name;
	u64 size;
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

/* Is it a name that a person gave to code, and not the assembler's own? */
bool symbol_names_code(const struct symtab *symtab,
		       const struct symbol *symbol);

/* The symbols that name code, sorted, and one for each address. */
struct functions {
	struct symbol *items;
	size_t count;
};

void functions_init(struct functions *functions, const struct symtab *symtab);
void functions_deinit(struct functions *functions);

/* Returns the number of symbols at or before @addr. */
size_t functions_rank(const struct functions *functions, u64 addr);

/* Returns the last symbol at or before @addr, unless it has ended by then. */
const struct symbol *functions_find(const struct functions *functions,
				    u64 addr);

#endif /* TOOL_SYMBOLS_H */
