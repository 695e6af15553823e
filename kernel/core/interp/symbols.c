// SPDX-License-Identifier: GPL-2.0
/* Each search here makes a small, fixed number of short reads at most. */
#include "core/interp/symbols.h"

#include "core/source/lookup.h"

#define MAX_DYNAMIC_ENTRIES 512
#define MAX_CHAIN 128
#define MAX_NAME 32

#ifndef DT_GNU_HASH
#define DT_GNU_HASH 0x6ffffef5
#endif

/* The addresses of the dynamic linker's tables, or 0. */
struct tables {
	u64 symbols;
	u64 strings;
	u64 hash;
	u64 gnu_hash;
};

static void find_tables(struct dwu_image *image, struct tables *t)
{
	const Elf64_Phdr *segment = dwu_image_segment(image, PT_DYNAMIC);
	Elf64_Dyn entry;

	for (unsigned int i = 0; segment && i < MAX_DYNAMIC_ENTRIES; i++) {
		if (!dwu_image_read(image, segment->p_vaddr + i * sizeof(entry),
				    &entry, sizeof(entry)) ||
		    entry.d_tag == DT_NULL)
			return;
		if (entry.d_tag == DT_SYMTAB)
			t->symbols = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRTAB)
			t->strings = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_HASH)
			t->hash = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_GNU_HASH)
			t->gnu_hash = entry.d_un.d_ptr;
	}
}

static bool read_index(struct dwu_image *image, u64 array, u64 index, u32 *word)
{
	return dwu_image_read(image, array + index * sizeof(*word), word,
			      sizeof(*word));
}

static bool defines(struct dwu_image *image, const struct tables *t, u64 index,
		    const char *name, struct dwu_part *symbol)
{
	char text[MAX_NAME];
	size_t size = min(strlen(name) + 1, sizeof(text));
	Elf64_Sym entry;

	if (!dwu_image_read(image, t->symbols + index * sizeof(entry), &entry,
			    sizeof(entry)) ||
	    entry.st_shndx == SHN_UNDEF ||
	    !dwu_image_read(image, t->strings + entry.st_name, text, size) ||
	    memcmp(text, name, size))
		return false;
	*symbol = (struct dwu_part){ entry.st_value, entry.st_size };
	return true;
}

static bool by_gnu_hash(struct dwu_image *image, const struct tables *t,
			const char *name, struct dwu_part *symbol)
{
	struct {
		u32 nr_buckets, first_symbol, nr_bloom_words, bloom_shift;
	} head;
	u32 hash = 5381, index, link = 0;
	u64 buckets;

	for (const char *c = name; *c; c++)
		hash = hash * 33 + *c;
	if (!dwu_image_read(image, t->gnu_hash, &head, sizeof(head)) ||
	    !head.nr_buckets)
		return false;
	buckets =
		t->gnu_hash + sizeof(head) + head.nr_bloom_words * sizeof(u64);
	if (!read_index(image, buckets, hash % head.nr_buckets, &index) ||
	    !index || index < head.first_symbol)
		return false;

	/* A link is a symbol's hash, with the lowest bit set in a chain's last. */
	for (unsigned int i = 0; i < MAX_CHAIN && !(link & 1); i++, index++) {
		if (!read_index(image, buckets,
				(u64)head.nr_buckets + index -
					head.first_symbol,
				&link))
			break;
		if ((link | 1) == (hash | 1) &&
		    defines(image, t, index, name, symbol))
			return true;
	}
	return false;
}

/* The table is the number of buckets, that of links, the buckets and the links. */
static bool by_sysv_hash(struct dwu_image *image, const struct tables *t,
			 const char *name, struct dwu_part *symbol)
{
	u32 hash = 0, nr_buckets, index;
	u64 slot;

	for (const char *c = name; *c; c++) {
		hash = hash * 16 + *c;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	if (!read_index(image, t->hash, 0, &nr_buckets) || !nr_buckets)
		return false;
	slot = hash % nr_buckets;
	for (unsigned int i = 0; i < MAX_CHAIN; i++) {
		if (!read_index(image, t->hash, 2 + slot, &index) || !index)
			break;
		if (defines(image, t, index, name, symbol))
			return true;
		slot = (u64)nr_buckets + index;
	}
	return false;
}

/* Finds a symbol that the file exports. */
bool dwu_find_symbol(struct dwu_image *image, const char *name,
		     struct dwu_part *symbol)
{
	struct tables t = {};

	find_tables(image, &t);
	if (t.gnu_hash)
		return by_gnu_hash(image, &t, name, symbol);
	return t.hash && by_sysv_hash(image, &t, name, symbol);
}

/*
 * GCC moves a function's rare paths elsewhere, and writes their FDE right after
 * the function's own. Unlike a function, they have a frame from their first
 * instruction on, so that FDE begins with a rule and not with an advance.
 */
bool dwu_find_cold_part(struct dwu_image *image, u64 function,
			struct dwu_part *cold)
{
	enum {
		CFA_DEF_CFA = 0x0c,
		CFA_DEF_CFA_OFFSET = 0x0e
	};
	struct {
		u32 length, cie;
		s32 start;
		u32 size;
		u8 augmentation_size, first_op;
	} fde;
	u64 start, addr;

	if (!dwu_lookup_fde(image, function, &start, &addr) ||
	    start != function ||
	    !dwu_image_read(image, addr, &fde, sizeof(fde)))
		return false;
	addr += sizeof(fde.length) + fde.length;
	if (!dwu_image_read(image, addr, &fde, sizeof(fde)) || !fde.cie ||
	    fde.augmentation_size ||
	    (fde.first_op != CFA_DEF_CFA && fde.first_op != CFA_DEF_CFA_OFFSET))
		return false;
	*cold = (struct dwu_part){
		addr + offsetof(typeof(fde), start) + fde.start, fde.size
	};
	return true;
}
