// SPDX-License-Identifier: GPL-2.0
#include "core/source/elf.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define HDR_MAX_PREFIX 24
#define HDR_BATCH 512
/* Most of Go's table is names and lines, which cost no time and no further memory. */
#define GO_BYTES_PER_CFI_BYTE 4

struct hdr_entry {
	s32 code;
	s32 fde;
};

struct loader {
	struct dwu_image image;
	struct dwu_span spans[DWU_MAX_ELF_CODE_SEGMENTS];
	unsigned int nr_spans;
	struct hdr_entry entries[HDR_BATCH];
	/* Where .eh_frame is, once found. */
	struct dwu_part cfi;
	bool size_is_bound;
	/* Go's table of functions; its size is 0 if there is none. */
	struct dwu_part go;
};

/* Tables go by file offset, so that a mapping needs no knowledge of ELF. */
static enum dwu_error list_code(struct loader *l)
{
	u64 end = 0;

	l->nr_spans = 0;
	for (unsigned int i = 0; i < l->image.header.e_phnum; i++) {
		const Elf64_Phdr *segment = &l->image.segments[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		if (l->nr_spans == ARRAY_SIZE(l->spans) ||
		    segment->p_vaddr < end ||
		    check_add_overflow(segment->p_vaddr, segment->p_filesz,
				       &end))
			return DWU_ERR_SEGMENTS;
		/* The index grows with the code, so that must be real. */
		if (segment->p_offset > l->image.elf->size ||
		    segment->p_filesz > l->image.elf->size - segment->p_offset)
			return DWU_ERR_READ;
		l->spans[l->nr_spans++] = (struct dwu_span){
			.addr = segment->p_vaddr,
			.size = segment->p_filesz,
			.offset = segment->p_offset,
		};
	}
	return DWU_OK;
}

/* .eh_frame ends with the last FDE that the search table at @table names. */
static enum dwu_error measure_by_table(struct loader *l, u64 hdr, u64 table,
				       u64 count)
{
	u64 last = l->cfi.addr;
	u32 length;

	if (count > DWU_MAX_SECTION_BYTES / sizeof(struct hdr_entry))
		return DWU_ERR_SECTION_SIZE;

	while (count) {
		unsigned int batch = min_t(u64, count, HDR_BATCH);

		if (!dwu_image_read(&l->image, table, l->entries,
				    batch * sizeof(*l->entries)))
			return DWU_ERR_HEADER;
		for (unsigned int i = 0; i < batch; i++)
			last = max(last, hdr + l->entries[i].fde);
		table += batch * sizeof(*l->entries);
		count -= batch;
	}

	if (last - l->cfi.addr >= l->cfi.size ||
	    !dwu_image_read(&l->image, last, &length, sizeof(length)))
		return DWU_ERR_HEADER;
	l->cfi.size = min_t(u64, l->cfi.size,
			    last - l->cfi.addr + sizeof(length) + length);
	return DWU_OK;
}

static enum dwu_error find_by_hdr(struct loader *l, const Elf64_Phdr *segment)
{
	u8 prefix[HDR_MAX_PREFIX] = {};
	const struct dwu_section section = {
		.abi = l->image.elf->abi,
		.data = prefix,
		.size = min_t(u64, segment->p_filesz, sizeof(prefix)),
		.addr = segment->p_vaddr,
		.data_base = segment->p_vaddr,
		.big_endian = HOST_IS_BIG_ENDIAN,
	};
	struct dwu_hdr hdr;
	u64 offset;

	if (!dwu_image_read(&l->image, section.addr, prefix, section.size) ||
	    !dwu_read_hdr(&section, &hdr))
		return DWU_ERR_HEADER;

	/* With no table, the end of the segment is all the bound there is. */
	l->cfi.addr = hdr.eh_frame;
	l->cfi.size = dwu_image_locate(&l->image, l->cfi.addr, &offset);
	if (!l->cfi.size)
		return DWU_ERR_HEADER;
	if (hdr.encoding != DWU_HDR_USUAL_ENCODING || hdr.bad_count) {
		l->size_is_bound = true;
		return DWU_OK;
	}
	return measure_by_table(l, section.addr,
				section.addr + (hdr.index.pos - prefix),
				hdr.count);
}

static void find_sections(struct loader *l)
{
	static const char *const names[] = { ".eh_frame", DWU_GO_SECTION,
					     DWU_GO_PIE_SECTION };
	const struct dwu_elf *elf = l->image.elf;
	struct dwu_part parts[ARRAY_SIZE(names)];

	dwu_image_sections(&l->image, names, ARRAY_SIZE(names), parts);
	l->cfi = parts[0];
	l->go = parts[1].size ? parts[1] : parts[2];
	/* On other machines, Go's frames are found from their code. */
	if (elf->abi->machine != EM_X86_64 ||
	    l->go.size > min_t(u64, elf->size, DWU_MAX_SECTION_BYTES))
		l->go = (struct dwu_part){};
}

/* A table in a form that we do not know is no fault: the code can be read. */
static bool open_go(struct loader *l, const u8 *data, struct dwu_gopclntab *go)
{
	struct dwu_part module;

	return dwu_go_open(go, data, l->go.size) &&
	       (go->text ||
		(dwu_image_section(&l->image, DWU_GO_MODULE_SECTION, &module) &&
		 dwu_image_read(&l->image, module.addr + DWU_GO_MODULE_TEXT,
				&go->text, sizeof(go->text))));
}

static enum dwu_error find_eh_frame(struct loader *l)
{
	const Elf64_Phdr *hdr = dwu_image_segment(&l->image, PT_GNU_EH_FRAME);

	l->size_is_bound = false;
	find_sections(l);
	if (l->cfi.size)
		return DWU_OK;
	if (hdr)
		return find_by_hdr(l, hdr);
	return l->go.size ? DWU_OK : DWU_ERR_NO_CFI;
}

/* What follows the terminator is some other section. */
static size_t measure_by_terminator(const u8 *data, size_t size)
{
	struct dwu_cursor c = dwu_cursor(data, size, HOST_IS_BIG_ENDIAN);

	while (dwu_skip_record(&c))
		continue;
	return c.pos - data;
}

static enum dwu_error compile(struct loader *l, struct dwu_table **table)
{
	struct dwu_job job = {
		.section = {
			.abi = l->image.elf->abi,
			.size = l->cfi.size,
			.addr = l->cfi.addr,
			.big_endian = HOST_IS_BIG_ENDIAN,
		},
		.spans = l->spans,
		.nr_spans = l->nr_spans,
		.keep_going = l->image.elf->keep_going,
		.ctx = l->image.elf->ctx,
	};
	enum dwu_error error = DWU_ERR_READ;
	struct dwu_gopclntab go;
	u8 *data;

	if (l->cfi.size > DWU_MAX_SECTION_BYTES)
		return DWU_ERR_SECTION_SIZE;
	if (l->cfi.size > l->image.elf->size)
		return DWU_ERR_READ;
	if (l->image.elf->max_cfi_size &&
	    l->cfi.size + l->go.size / GO_BYTES_PER_CFI_BYTE >
		    l->image.elf->max_cfi_size)
		return DWU_ERR_MEMORY;
	data = dwu_alloc(l->cfi.size + l->go.size);
	if (!data)
		return DWU_ERR_MEMORY;

	job.section.data = data;
	if ((!l->cfi.size ||
	     dwu_image_read(&l->image, l->cfi.addr, data, l->cfi.size)) &&
	    (!l->go.size || dwu_image_read(&l->image, l->go.addr,
					   data + l->cfi.size, l->go.size))) {
		if (open_go(l, data + l->cfi.size, &go))
			job.go = &go;
		if (l->size_is_bound)
			job.section.size =
				measure_by_terminator(data, l->cfi.size);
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
	error = dwu_image_init(&l->image, elf) ?: list_code(l);
	if (!error)
		error = find_eh_frame(l) ?: compile(l, table);
	/* What could not be read may be fine, and is worth another try. */
	if (l->image.read_failed &&
	    (error == DWU_ERR_HEADER || error == DWU_ERR_NO_CFI))
		error = DWU_ERR_READ;
	dwu_free(l);
	return error;
}
