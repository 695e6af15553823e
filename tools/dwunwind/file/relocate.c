// SPDX-License-Identifier: GPL-2.0
/* The relocations that assemblers leave in CFI and in ORC. */
#include "contents.h"
#include "core/cursor.h"
#include "symbols.h"

/* Newer than some C libraries in use */
#define RISCV_SET_ULEB128 60
#define RISCV_SUB_ULEB128 61

#define ULEB 0

enum operation {
	IGNORE,
	SET,
	ADD,
	SUB
};

/* @bits is the width of the field, or ULEB. */
static const struct relocation {
	u16 machine;
	u16 type;
	enum operation operation;
	u8 bits;
	bool pc_relative;
} relocations[] = {
	{ EM_X86_64, R_X86_64_PC32, SET, 32, true },
	{ EM_X86_64, R_X86_64_64, SET, 64 },
	{ EM_X86_64, R_X86_64_32, SET, 32 },
	{ EM_X86_64, R_X86_64_32S, SET, 32 },
	{ EM_X86_64, R_X86_64_PLT32, SET, 32, true },
	{ EM_X86_64, R_X86_64_PC64, SET, 64, true },
	{ EM_X86_64, R_X86_64_16, SET, 16 },
	{ EM_X86_64, R_X86_64_PC16, SET, 16, true },
	{ EM_X86_64, R_X86_64_NONE, IGNORE },

	{ EM_AARCH64, R_AARCH64_ABS64, SET, 64 },
	{ EM_AARCH64, R_AARCH64_ABS32, SET, 32 },
	{ EM_AARCH64, R_AARCH64_PREL64, SET, 64, true },
	{ EM_AARCH64, R_AARCH64_PREL32, SET, 32, true },
	{ EM_AARCH64, R_AARCH64_NONE, IGNORE },

	/* The linker may shorten code, so each advance is a pair of these. */
	{ EM_RISCV, R_RISCV_64, SET, 64 },
	{ EM_RISCV, R_RISCV_32, SET, 32 },
	{ EM_RISCV, R_RISCV_32_PCREL, SET, 32, true },
	{ EM_RISCV, R_RISCV_SET6, SET, 6 },
	{ EM_RISCV, R_RISCV_SET8, SET, 8 },
	{ EM_RISCV, R_RISCV_SET16, SET, 16 },
	{ EM_RISCV, R_RISCV_SET32, SET, 32 },
	{ EM_RISCV, RISCV_SET_ULEB128, SET, ULEB },
	{ EM_RISCV, R_RISCV_ADD8, ADD, 8 },
	{ EM_RISCV, R_RISCV_ADD16, ADD, 16 },
	{ EM_RISCV, R_RISCV_ADD32, ADD, 32 },
	{ EM_RISCV, R_RISCV_ADD64, ADD, 64 },
	{ EM_RISCV, R_RISCV_SUB6, SUB, 6 },
	{ EM_RISCV, R_RISCV_SUB8, SUB, 8 },
	{ EM_RISCV, R_RISCV_SUB16, SUB, 16 },
	{ EM_RISCV, R_RISCV_SUB32, SUB, 32 },
	{ EM_RISCV, R_RISCV_SUB64, SUB, 64 },
	{ EM_RISCV, RISCV_SUB_ULEB128, SUB, ULEB },
	{ EM_RISCV, R_RISCV_RELAX, IGNORE },
	{ EM_RISCV, R_RISCV_NONE, IGNORE },

	/* SuperH keeps addends in the section, though it uses RELA. */
	{ EM_SH, R_SH_DIR32, ADD, 32 },
	{ EM_SH, R_SH_REL32, ADD, 32, true },
	{ EM_SH, R_SH_NONE, IGNORE },
};

struct target {
	struct elf_file *file;
	struct symtab symtab;
	const char *name;
	u8 *data;
	size_t size;
	u64 addr;
};

static const struct relocation *find_relocation(u16 machine, u64 type)
{
	for (size_t i = 0; i < ARRAY_SIZE(relocations); i++)
		if (relocations[i].machine == machine &&
		    relocations[i].type == type)
			return &relocations[i];
	return NULL;
}

/* Values wrap: a SET may overflow its field until the SUB that follows it. */
static bool patch(const struct target *t, const struct relocation *r,
		  u64 offset, u64 value)
{
	u8 *field = t->data + offset;
	struct dwu_cursor c = dwu_cursor(field, t->size - offset,
					 elf_file_big_endian(t->file));
	u64 old = r->bits == ULEB ? dwu_uleb(&c) :
				    dwu_unsigned(&c, (r->bits + 7) / 8);
	size_t size = c.pos - field;

	if (c.failed)
		return false;
	if (r->pc_relative)
		value -= t->addr + offset;
	if (r->operation != SET)
		value = r->operation == ADD ? old + value : old - value;
	if (r->bits == 6)
		value = (old & 0xc0) | (value & 0x3f);

	for (size_t i = 0; i < size; i++) {
		if (r->bits == ULEB)
			field[i] = (field[i] & 0x80) | (value >> 7 * i & 0x7f);
		else
			field[c.big_endian ? size - 1 - i : i] = value >> 8 * i;
	}
	return true;
}

static bool apply(const struct target *t, const GElf_Rela *rela)
{
	const struct relocation *r = find_relocation(t->file->abi->machine,
						     GELF_R_TYPE(rela->r_info));
	struct symbol symbol;

	if (!r)
		return elf_file_fail(
			t->file,
			"unsupported relocation type %llu at %s+0x%llx; link the file first",
			(u64)GELF_R_TYPE(rela->r_info), t->name,
			(u64)rela->r_offset);
	if (r->operation == IGNORE ||
	    (rela->r_offset < t->size &&
	     symtab_get(&t->symtab, GELF_R_SYM(rela->r_info), &symbol) &&
	     patch(t, r, rela->r_offset, symbol.addr + rela->r_addend)))
		return true;
	return elf_file_fail(
		t->file,
		"damaged relocation at %s+0x%llx; rebuild or reinstall the file",
		t->name, (u64)rela->r_offset);
}

static bool apply_section(const struct target *t, Elf_Scn *scn)
{
	Elf_Data *data;
	GElf_Rela rela;

	/* This does nothing to a section that is not compressed. */
	elf_compress(scn, 0, 0);
	data = elf_getdata(scn, NULL);
	if (!data || data->d_type != ELF_T_RELA)
		return elf_file_fail(
			t->file,
			"damaged relocations for %s; rebuild or reinstall the file",
			t->name);
	for (int i = 0; gelf_getrela(data, i, &rela); i++)
		if (!apply(t, &rela))
			return false;
	return true;
}

bool relocate(struct elf_file *file, Elf_Scn *scn, u8 *data, size_t size)
{
	size_t index = elf_ndxscn(scn);
	struct target t = {
		.file = file,
		.data = data,
		.size = size,
		.addr = file->section_addrs[index],
	};
	GElf_Shdr header;

	t.name = elf_file_section_name(file, gelf_getshdr(scn, &header));
	symtab_init(&t.symtab, file, SHT_SYMTAB);
	for (scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		gelf_getshdr(scn, &header);
		if ((header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
		    header.sh_info == index && !apply_section(&t, scn))
			return false;
	}
	return true;
}
