// SPDX-License-Identifier: GPL-2.0
#include "symbols.h"

#include "sort.h"

/* Assembly may put a few short functions inside a long one. */
#define MAX_INNER_FUNCTIONS 8

static Elf_Data *typed_data(Elf_Scn *scn, Elf_Type type)
{
	Elf_Data *data = elf_getdata(scn, NULL);

	return data && data->d_buf && data->d_size && data->d_type == type ?
		       data :
		       NULL;
}

bool symtab_init(struct symtab *symtab, const struct elf_file *file, int type)
{
	GElf_Shdr header;

	*symtab = (struct symtab){ .file = file };
	if (!file->elf)
		return false;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		gelf_getshdr(scn, &header);
		if (header.sh_type == SHT_SYMTAB_SHNDX && type == SHT_SYMTAB)
			symtab->sections = typed_data(scn, ELF_T_WORD);
		if (header.sh_type != type || symtab->symbols)
			continue;
		symtab->symbols = typed_data(scn, ELF_T_SYM);
		symtab->names = typed_data(
			elf_getscn(file->elf, header.sh_link), ELF_T_BYTE);
	}
	if (symtab->symbols && symtab->names &&
	    !((char *)symtab->names->d_buf)[symtab->names->d_size - 1])
		symtab->count = symtab->symbols->d_size /
				gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	return symtab->count;
}

bool symtab_get(const struct symtab *symtab, size_t index,
		struct symbol *symbol)
{
	const struct elf_file *file = symtab->file;
	Elf32_Word section;
	GElf_Sym sym;

	if (index >= symtab->count ||
	    !gelf_getsymshndx(symtab->symbols, symtab->sections, index, &sym,
			      &section))
		return false;
	if (sym.st_shndx != SHN_XINDEX)
		section = sym.st_shndx < SHN_LORESERVE ? sym.st_shndx : 0;
	if (section >= file->nr_sections)
		section = 0;

	*symbol = (struct symbol){
		.name = sym.st_name < symtab->names->d_size ?
				(char *)symtab->names->d_buf + sym.st_name :
				"",
		.addr = sym.st_value,
		.size = sym.st_size,
		.section = section,
		.type = GELF_ST_TYPE(sym.st_info),
		.binding = GELF_ST_BIND(sym.st_info),
	};
	if (file->header.e_type == ET_REL)
		symbol->addr += file->section_addrs[section];
	symbol->reach = symbol->size ?:
				       file->section_addrs[section] +
					file->code_sizes[section] -
					symbol->addr;
	return true;
}

/* Mapping symbols, local labels, and the nops before each kernel function */
static bool is_artificial(const char *name)
{
	return !*name || *name == '$' || starts_with(name, ".L") ||
	       starts_with(name, "L0\001") || starts_with(name, PADDING_PREFIX);
}

bool symbol_is_function(const struct symbol *symbol)
{
	return (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
		symbol->type == STT_NOTYPE) &&
	       !is_artificial(symbol->name);
}

bool symbol_names_code(const struct symtab *symtab, const struct symbol *symbol)
{
	const struct elf_file *file = symtab->file;

	return symbol->addr - file->section_addrs[symbol->section] <
		       file->code_sizes[symbol->section] &&
	       symbol_is_function(symbol);
}

/* Of the aliases at one address, the best known comes first: read, not __read. */
static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->addr, b->addr)	   ?:
		       compare(!a->size, !b->size) ?:
		       compare(a->binding == STB_LOCAL, b->binding == STB_LOCAL) ?:
		       compare(strspn(a->name, "_"), strspn(b->name, "_")) ?:
		       strcmp(a->name, b->name);
}

void functions_index(struct functions *functions, struct symbol *items,
		     size_t total)
{
	u64 next = U64_MAX, covered = 0;
	size_t count = 0;

	sort_by_address(items, total, sizeof(*items), by_address);
	for (size_t i = total; i--;) {
		if (i + 1 < total && items[i + 1].addr != items[i].addr)
			next = items[i + 1].addr;
		if (!items[i].size)
			items[i].reach =
				min(items[i].reach, next - items[i].addr);
	}
	for (size_t i = 0; i < total; i++) {
		const struct symbol *s = &items[i];

		/* A label within a function does not start another. */
		if ((count && s->addr == items[count - 1].addr) ||
		    (!s->size && s->addr < covered))
			continue;
		covered = max(covered, s->addr + s->size);
		swap(items[count], items[i]);
		count++;
	}
	*functions = (struct functions){ items, count, total };
}

void functions_init(struct functions *functions, const struct symtab *symtab)
{
	struct symbol *items = xcalloc(symtab->count, sizeof(*items));
	size_t total = 0;

	for (size_t i = 0; i < symtab->count; i++)
		total += symtab_get(symtab, i, &items[total]) &&
			 symbol_names_code(symtab, &items[total]);
	functions_index(functions, items, total);
}

void functions_deinit(struct functions *functions)
{
	free(functions->items);
}

size_t functions_rank(const struct functions *functions, u64 addr)
{
	return array_rank(functions->items, functions->count, addr, addr);
}

const struct symbol *functions_find(const struct functions *functions, u64 addr)
{
	size_t rank = functions_rank(functions, addr);

	for (size_t i = rank; i && rank - i < MAX_INNER_FUNCTIONS; i--) {
		const struct symbol *symbol = &functions->items[i - 1];

		if (addr - symbol->addr < symbol->reach)
			return symbol;
	}
	return NULL;
}
