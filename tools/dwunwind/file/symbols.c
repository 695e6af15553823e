// SPDX-License-Identifier: GPL-2.0
#include "symbols.h"

#include "sort.h"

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
	return true;
}

/* Mapping symbols, local labels, and the nops before each kernel function */
static bool is_artificial(const char *name)
{
	return !*name || *name == '$' || starts_with(name, ".L") ||
	       starts_with(name, "L0\001") || starts_with(name, "__pfx_");
}

bool symbol_names_code(const struct symtab *symtab, const struct symbol *symbol)
{
	const struct elf_file *file = symtab->file;

	if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC &&
	    symbol->type != STT_NOTYPE)
		return false;
	return symbol->addr - file->section_addrs[symbol->section] <
		       file->code_sizes[symbol->section] &&
	       !is_artificial(symbol->name);
}

/* Of the aliases at one address, the best known comes first. */
static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->addr, b->addr)	   ?:
		       compare(!a->size, !b->size) ?:
		       compare(a->binding == STB_LOCAL, b->binding == STB_LOCAL) ?:
		       compare(strspn(a->name, "_"), strspn(b->name, "_")) ?:
		       strcmp(a->name, b->name);
}

void functions_init(struct functions *functions, const struct symtab *symtab)
{
	struct symbol *items = xcalloc(symtab->count, sizeof(*items));
	size_t count = 0, kept = 0;

	for (size_t i = 0; i < symtab->count; i++)
		count += symtab_get(symtab, i, &items[count]) &&
			 symbol_names_code(symtab, &items[count]);
	sort_by_address(items, count, sizeof(*items), by_address);

	/* A label within a function does not start another. */
	for (size_t i = 0; i < count; i++) {
		const struct symbol *last = kept ? &items[kept - 1] : NULL;

		if (!last || (items[i].addr != last->addr &&
			      (items[i].size ||
			       items[i].addr - last->addr >= last->size)))
			items[kept++] = items[i];
	}
	*functions = (struct functions){ items, kept };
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
	const struct symbol *found = rank ? &functions->items[rank - 1] : NULL;

	if (found && found->size && addr - found->addr >= found->size)
		return NULL;
	return found;
}
