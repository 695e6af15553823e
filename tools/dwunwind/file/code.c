// SPDX-License-Identifier: GPL-2.0
/* Where a binary's code is, and what its addresses are called. */
#include "binary.h"

static void add_code(struct binary *b, const char *name, u64 addr, u64 size,
		     u64 offset, bool has_bytes)
{
	if (!size || addr + size < addr)
		return;
	*array_add(b->code, b->nr_code) = (struct code){
		.name = name,
		.addr = addr,
		.size = size,
		.offset = offset,
		.bytes = has_bytes ? elf_file_bytes(&b->file, offset, size) :
				     NULL,
	};
}

static void list_sections(struct binary *b)
{
	const struct elf_file *file = &b->file;
	Elf_Scn *scn = NULL;
	GElf_Shdr header;

	while ((scn = elf_nextscn(file->elf, scn))) {
		const char *name =
			elf_file_section_name(file, gelf_getshdr(scn, &header));

		/* One stray input section can mark all of the kernel's .data. */
		if (!is_code_section(&header) ||
		    (b->kind == BINARY_VMLINUX && !strcmp(name, ".data")))
			continue;
		add_code(b, name, file->section_addrs[elf_ndxscn(scn)],
			 header.sh_size, header.sh_offset,
			 header.sh_type != SHT_NOBITS);
	}
}

static void list_segments(const struct binary *b, struct cfi *cfi)
{
	GElf_Phdr segment;
	u64 end = 0;

	for (int i = 0; gelf_getphdr(b->file.elf, i, &segment); i++) {
		u64 addr = segment.p_vaddr, size = segment.p_filesz;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    addr < end || addr + size <= addr ||
		    !elf_file_bytes(&b->file, segment.p_offset, size))
			continue;
		*array_add(cfi->spans, cfi->nr_spans) =
			(struct dwu_span){ addr, size, segment.p_offset };
		end = addr + size;
	}
}

static int by_address(const void *left, const void *right)
{
	const struct code *a = left, *b = right;

	return compare(a->addr, b->addr) ?: compare(b->size, a->size);
}

static void drop_overlaps(struct binary *b)
{
	size_t kept = 0;
	u64 end = 0;

	array_sort(b->code, b->nr_code, by_address);
	for (size_t i = 0; i < b->nr_code; i++) {
		if (b->code[i].addr < end)
			continue;
		end = b->code[i].addr + b->code[i].size;
		b->code[kept++] = b->code[i];
	}
	b->nr_code = kept;
}

void binary_list_code(struct binary *b)
{
	struct cfi segments = {};

	list_sections(b);
	drop_overlaps(b);
	if (!b->nr_code)
		list_segments(b, &segments);
	for (size_t i = 0; i < segments.nr_spans; i++)
		add_code(b, NULL, segments.spans[i].addr,
			 segments.spans[i].size, segments.spans[i].offset,
			 true);
	free(segments.spans);
}

void binary_list_spans(const struct binary *b, struct cfi *cfi)
{
	u64 offset = 0;

	if (b->kind == BINARY_PROGRAM && !cfi->section.debug_frame) {
		list_segments(b, cfi);
		return;
	}
	for (size_t i = 0; i < b->nr_code; offset += b->code[i++].size)
		*array_add(cfi->spans, cfi->nr_spans) =
			(struct dwu_span){ b->code[i].addr, b->code[i].size,
					   offset };
}

const struct dwu_span *cfi_span_at(const struct cfi *cfi, u64 addr)
{
	size_t rank = array_rank(cfi->spans, cfi->nr_spans, addr, addr);
	const struct dwu_span *span = rank ? &cfi->spans[rank - 1] : NULL;

	return span && addr - span->addr < span->size ? span : NULL;
}

const struct code *binary_code_at(const struct binary *b, u64 addr)
{
	size_t rank = array_rank(b->code, b->nr_code, addr, addr);
	const struct code *code = rank ? &b->code[rank - 1] : NULL;

	return code && addr - code->addr < code->size ? code : NULL;
}

static unsigned int read_code(void *binary, unsigned long addr, void *buffer,
			      unsigned int size)
{
	const struct code *code = binary_code_at(binary, addr);

	if (!code || !code->bytes)
		return 0;
	size = min_t(u64, size, code->addr + code->size - addr);
	memcpy(buffer, code->bytes + (addr - code->addr), size);
	return size;
}

struct dwu_text binary_text(const struct binary *b)
{
	return (struct dwu_text){
		.read = read_code,
		.ctx = (void *)b,
		.big_endian = elf_file_big_endian(&b->file),
	};
}

const struct functions *binary_functions(struct binary *b)
{
	if (!b->functions.items)
		functions_init(&b->functions, &b->symtab);
	return &b->functions;
}

struct place binary_place(struct binary *b, u64 addr)
{
	const struct code *code = binary_code_at(b, addr);
	const struct symbol *symbol;

	if (!code)
		return (struct place){ .offset = addr };
	/* The anchors of an extracted file would only mislead. */
	symbol = b->extracted ? NULL :
				functions_find(binary_functions(b), addr);
	if (symbol && symbol->addr >= code->addr)
		return (struct place){ symbol->name, addr - symbol->addr };
	return (struct place){ code->name,
			       code->name ? addr - code->addr : addr };
}

u64 binary_shown_address(const struct binary *b, u64 addr)
{
	const struct code *code = binary_code_at(b, addr);

	if (code && (b->kind == BINARY_OBJECT || b->kind == BINARY_MODULE))
		return addr - code->addr;
	return addr;
}
