// SPDX-License-Identifier: GPL-2.0
#include "plt.h"

#include "readable.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX 0xf2
#define JUMP_SIZE 6

/* Returns the address of the pointer that the stub at @start jumps by, or 0. */
static u64 slot_of(const struct elf_file *file, u64 start)
{
	u64 room;
	const u8 *code = elf_file_loaded(file, start, &room), *at = code;
	s32 distance;

	if (!code || room < strlen(ENDBR64) + 1 + JUMP_SIZE)
		return 0;
	if (!memcmp(at, ENDBR64, strlen(ENDBR64)))
		at += strlen(ENDBR64);
	at += *at == BND_PREFIX;
	if (at[0] != 0xff || at[1] != 0x25)
		return 0;
	memcpy(&distance, at + 2, sizeof(distance));
	return start + (at - code) + JUMP_SIZE + distance;
}

static const char *target_of(const struct elf_file *file, const char *section,
			     u64 slot)
{
	GElf_Shdr header;
	Elf_Data *data =
		elf_getdata(elf_file_section(file, section, &header), NULL);
	struct symtab symtab;
	struct symbol symbol;
	GElf_Rela rela;

	for (int i = 0; gelf_getrela(data, i, &rela); i++)
		if (rela.r_offset == slot &&
		    symtab_init(&symtab, file, SHT_DYNSYM) &&
		    symtab_get(&symtab, GELF_R_SYM(rela.r_info), &symbol) &&
		    *symbol.name)
			return symbol.name;
	return NULL;
}

const char *plt_name(const struct image *image, u64 address, u64 *start)
{
	const struct code_section *section = image_section(image, address);
	const char *target = NULL;
	GElf_Shdr header;
	u64 stub, slot;
	char *name;

	if (image->file.abi != &dwu_abi_x86 || !section ||
	    !starts_with(section->name, ".plt") ||
	    !elf_file_section(&image->file, section->name, &header))
		return NULL;
	stub = address -
	       (address - section->start) % (header.sh_entsize == 8 ? 8 : 16);
	slot = slot_of(&image->file, stub);
	if (slot)
		target = target_of(&image->file, ".rela.plt", slot) ?:
				 target_of(&image->file, ".rela.dyn", slot);
	if (!target)
		return NULL;
	*start = stub;
	name = readable_name(target);
	target = intern_taken(xasprintf("%s@plt", name));
	free(name);
	return target;
}
