// SPDX-License-Identifier: GPL-2.0
/*
 * The file may change while it is read. So each byte is read once, into our
 * own memory, and checked there.
 */
#include "core/source/elf.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define HDR_VERSION 1
#define HDR_MAX_PREFIX 24
#define HDR_TABLE_ENCODING (DWU_PE_DATAREL | DWU_PE_SDATA4)
#define HDR_BATCH 512

struct hdr_entry {
	s32 code;
	s32 fde;
};

struct loader {
	const struct dwu_elf *elf;
	Elf64_Ehdr header;
	Elf64_Phdr segments[DWU_MAX_ELF_SEGMENTS];
	struct dwu_span spans[DWU_MAX_ELF_CODE_SEGMENTS];
	unsigned int nr_spans;
	struct hdr_entry entries[HDR_BATCH];
	/* Where .eh_frame is, once found. */
	u64 addr;
	u64 size;
	bool size_is_bound;
	bool read_failed;
};

static bool read_file(struct loader *l, u64 offset, void *buffer, size_t size)
{
	const struct dwu_elf *elf = l->elf;

	if (offset > elf->size || size > elf->size - offset)
		return false;
	if (elf->read(elf->ctx, offset, buffer, size))
		return true;
	l->read_failed = true;
	return false;
}

/* Returns how many bytes from @addr on are in the file, and where. */
static u64 locate(const struct loader *l, u64 addr, u64 *offset)
{
	for (unsigned int i = 0; i < l->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &l->segments[i];
		u64 within = addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
			*offset = segment->p_offset + within;
			return segment->p_filesz - within;
		}
	}
	*offset = 0;
	return 0;
}

static bool read_memory(struct loader *l, u64 addr, void *buffer, size_t size)
{
	u64 offset;

	return locate(l, addr, &offset) >= size &&
	       read_file(l, offset, buffer, size);
}

static enum dwu_error read_header(struct loader *l)
{
	Elf64_Ehdr *header = &l->header;

	if (l->elf->size < sizeof(*header))
		return DWU_ERR_NOT_ELF;
	if (!read_file(l, 0, header, sizeof(*header)))
		return DWU_ERR_READ;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG))
		return DWU_ERR_NOT_ELF;
	if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_machine != l->elf->abi->machine)
		return DWU_ERR_MACHINE;
	if (header->e_phentsize != sizeof(Elf64_Phdr) ||
	    header->e_phnum > DWU_MAX_ELF_SEGMENTS)
		return DWU_ERR_SEGMENTS;
	if (!read_file(l, header->e_phoff, l->segments,
		       header->e_phnum * sizeof(Elf64_Phdr)))
		return DWU_ERR_READ;
	return DWU_OK;
}

/* Tables go by file offset, so that a mapping needs no knowledge of ELF. */
static enum dwu_error list_code(struct loader *l)
{
	u64 end = 0;

	l->nr_spans = 0;
	for (unsigned int i = 0; i < l->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &l->segments[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		if (l->nr_spans == ARRAY_SIZE(l->spans) ||
		    segment->p_vaddr < end ||
		    check_add_overflow(segment->p_vaddr, segment->p_filesz,
				       &end))
			return DWU_ERR_SEGMENTS;
		/* The index grows with the code, so that must be real. */
		if (segment->p_offset > l->elf->size ||
		    segment->p_filesz > l->elf->size - segment->p_offset)
			return DWU_ERR_READ;
		l->spans[l->nr_spans++] = (struct dwu_span){
			.addr = segment->p_vaddr,
			.size = segment->p_filesz,
			.offset = segment->p_offset,
		};
	}
	return DWU_OK;
}

static bool read_section(struct loader *l, unsigned int index,
			 Elf64_Shdr *section)
{
	return read_file(l, l->header.e_shoff + index * sizeof(*section),
			 section, sizeof(*section));
}

/* Section headers give the exact size, but nothing needs them to be there. */
static bool find_by_section(struct loader *l)
{
	static const char wanted[] = ".eh_frame";
	unsigned int count =
		min_t(u32, l->header.e_shnum, DWU_MAX_ELF_SECTIONS);
	Elf64_Shdr names, section;
	char name[sizeof(wanted)];
	u64 offset;

	if (l->header.e_shentsize != sizeof(section) ||
	    l->header.e_shstrndx >= l->header.e_shnum ||
	    !read_section(l, l->header.e_shstrndx, &names))
		return false;

	for (unsigned int i = 1; i < count; i++) {
		if (!read_section(l, i, &section))
			return false;
		if (section.sh_size &&
		    locate(l, section.sh_addr, &offset) >= section.sh_size &&
		    offset == section.sh_offset &&
		    read_file(l, names.sh_offset + section.sh_name, name,
			      sizeof(name)) &&
		    !memcmp(name, wanted, sizeof(name))) {
			l->addr = section.sh_addr;
			l->size = section.sh_size;
			return true;
		}
	}
	return false;
}

/* .eh_frame ends with the last FDE that the search table at @table names. */
static enum dwu_error measure_by_table(struct loader *l, u64 hdr, u64 table,
				       u64 count)
{
	u64 last = l->addr;
	u32 length;

	if (count > DWU_MAX_SECTION_BYTES / sizeof(struct hdr_entry))
		return DWU_ERR_SECTION_SIZE;

	while (count) {
		unsigned int batch = min_t(u64, count, HDR_BATCH);

		if (!read_memory(l, table, l->entries,
				 batch * sizeof(*l->entries)))
			return DWU_ERR_HEADER;
		for (unsigned int i = 0; i < batch; i++)
			last = max(last, hdr + l->entries[i].fde);
		table += batch * sizeof(*l->entries);
		count -= batch;
	}

	if (last - l->addr >= l->size ||
	    !read_memory(l, last, &length, sizeof(length)))
		return DWU_ERR_HEADER;
	l->size = min_t(u64, l->size, last - l->addr + sizeof(length) + length);
	return DWU_OK;
}

static enum dwu_error find_by_hdr(struct loader *l, const Elf64_Phdr *segment)
{
	u8 prefix[HDR_MAX_PREFIX] = {}, pointer_encoding, count_encoding;
	struct dwu_section hdr = {
		.data = prefix,
		.size = min_t(u64, segment->p_filesz, sizeof(prefix)),
		.addr = segment->p_vaddr,
		.data_base = segment->p_vaddr,
	};
	struct dwu_cursor c = dwu_cursor(prefix, hdr.size, HOST_IS_BIG_ENDIAN);
	u64 offset, count;
	bool has_table;

	if (!read_memory(l, hdr.addr, prefix, hdr.size) ||
	    dwu_u8(&c) != HDR_VERSION)
		return DWU_ERR_HEADER;
	pointer_encoding = dwu_u8(&c);
	count_encoding = dwu_u8(&c);
	has_table = dwu_u8(&c) == HDR_TABLE_ENCODING;
	if (dwu_read_pointer(&hdr, &c, pointer_encoding, 8, 0, &l->addr))
		return DWU_ERR_HEADER;

	/* With no table, the end of the segment is all the bound there is. */
	l->size = locate(l, l->addr, &offset);
	if (!l->size)
		return DWU_ERR_HEADER;
	if (!has_table ||
	    dwu_read_pointer(&hdr, &c, count_encoding, 8, 0, &count)) {
		l->size_is_bound = true;
		return DWU_OK;
	}
	return measure_by_table(l, hdr.addr, hdr.addr + (c.pos - prefix),
				count);
}

static enum dwu_error find_eh_frame(struct loader *l)
{
	l->size_is_bound = false;
	if (find_by_section(l))
		return DWU_OK;
	for (unsigned int i = 0; i < l->header.e_phnum; i++)
		if (l->segments[i].p_type == PT_GNU_EH_FRAME)
			return find_by_hdr(l, &l->segments[i]);
	return DWU_ERR_NO_CFI;
}

/* What follows the terminator is some other section. */
static size_t measure_by_terminator(const u8 *data, size_t size)
{
	struct dwu_cursor c = dwu_cursor(data, size, HOST_IS_BIG_ENDIAN);
	u64 length;

	do {
		length = dwu_unsigned(&c, 4);
		dwu_skip(&c, length == U32_MAX ? dwu_unsigned(&c, 8) : length);
	} while (length);
	return c.pos - data;
}

static enum dwu_error compile(struct loader *l, struct dwu_table **table)
{
	struct dwu_job job = {
		.section = {
			.abi = l->elf->abi,
			.size = l->size,
			.addr = l->addr,
			.big_endian = HOST_IS_BIG_ENDIAN,
		},
		.spans = l->spans,
		.nr_spans = l->nr_spans,
		.keep_going = l->elf->keep_going,
		.ctx = l->elf->ctx,
	};
	enum dwu_error error = DWU_ERR_READ;
	u8 *data;

	if (l->size > DWU_MAX_SECTION_BYTES)
		return DWU_ERR_SECTION_SIZE;
	if (l->size > l->elf->size)
		return DWU_ERR_READ;
	if (l->elf->max_cfi_size && l->size > l->elf->max_cfi_size)
		return DWU_ERR_MEMORY;
	data = dwu_alloc(l->size);
	if (!data)
		return DWU_ERR_MEMORY;

	job.section.data = data;
	if (read_memory(l, l->addr, data, l->size)) {
		if (l->size_is_bound)
			job.section.size = measure_by_terminator(data, l->size);
		error = dwu_compile(&job, table);
	}
	dwu_free(data);
	return error;
}

/**
 * dwu_elf_compile() - make the table for a file
 * @elf: the file
 * @table: the result, which is looked up by offset in the file
 *
 * Return: %DWU_OK, or why the file has no table.
 */
enum dwu_error dwu_elf_compile(const struct dwu_elf *elf,
			       struct dwu_table **table)
{
	struct loader *l = dwu_alloc(sizeof(*l));
	enum dwu_error error;

	if (!l)
		return DWU_ERR_MEMORY;
	l->elf = elf;
	l->read_failed = false;
	error = read_header(l) ?: list_code(l);
	if (!error)
		error = find_eh_frame(l) ?: compile(l, table);
	/* What could not be read may be fine, and is worth another try. */
	if (l->read_failed &&
	    (error == DWU_ERR_HEADER || error == DWU_ERR_NO_CFI))
		error = DWU_ERR_READ;
	dwu_free(l);
	return error;
}
