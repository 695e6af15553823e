// SPDX-License-Identifier: GPL-2.0
#include "support/image.h"

#include <assert.h>

#define AT(member) offsetof(struct image, member)

static Elf64_Phdr segment(u32 type, u32 flags, u64 bias, u64 start, u64 end)
{
	return (Elf64_Phdr){
		.p_type = type,
		.p_flags = flags,
		.p_offset = start,
		.p_vaddr = bias + start,
		.p_filesz = end - start,
		.p_memsz = end - start,
	};
}

/* Returns the size of .eh_frame. */
static size_t write_cfi(struct image *image)
{
	u64 hdr = DATA_BIAS + AT(hdr);
	struct cfi cfi;
	size_t size;

	cfi_init(&cfi, &dwu_abi_x86);
	cfi.section.addr = DATA_BIAS + AT(eh_frame);
	cfi_add_cie(&cfi);
	for (int i = 0; i < NR_FUNCTIONS; i++) {
		u64 start = TEXT_BIAS + AT(text) + i * FUNCTION_SIZE;

		image->hdr.table[i][0] = start - hdr;
		image->hdr.table[i][1] = cfi.section.addr + cfi.out.size - hdr;
		cfi_add_fde(&cfi, start, FUNCTION_SIZE,
			    OPS(ADVANCE(1), CFA_OFFSET(16 * (i + 1))));
	}
	size = cfi.out.size;
	assert(size < sizeof(image->eh_frame));
	memcpy(image->eh_frame, cfi.out.data, size);
	cfi_deinit(&cfi);
	return size;
}

void image_init(struct image *image)
{
	*image = (struct image){
		.header = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				     ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_DYN,
			.e_machine = EM_X86_64,
			.e_phoff = AT(segments),
			.e_phentsize = sizeof(Elf64_Phdr),
			.e_phnum = NR_SEGMENTS,
			.e_shoff = AT(sections),
			.e_shentsize = sizeof(Elf64_Shdr),
			.e_shnum = NR_SECTIONS,
			.e_shstrndx = SECTION_NAMES,
		},
		.segments = {
			segment(PT_LOAD, PF_R | PF_X, TEXT_BIAS, AT(text),
				AT(hdr)),
			segment(PT_LOAD, PF_R, DATA_BIAS, AT(hdr),
				sizeof(*image)),
			segment(PT_GNU_EH_FRAME, PF_R, DATA_BIAS, AT(hdr),
				AT(eh_frame)),
		},
		.sections[SECTION_NAMES].sh_offset = AT(names),
		.sections[SECTION_EH_FRAME] = {
			.sh_name = 1,
			.sh_addr = DATA_BIAS + AT(eh_frame),
			.sh_offset = AT(eh_frame),
		},
		.names = "\0.eh_frame",
		.hdr = {
			.version = 1,
			.pointer_encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
			.count_encoding = DW_EH_PE_udata4,
			.table_encoding = DW_EH_PE_datarel | DW_EH_PE_sdata4,
			.eh_frame = AT(eh_frame) - AT(hdr.eh_frame),
			.count = NR_FUNCTIONS,
		},
	};
	image->sections[SECTION_EH_FRAME].sh_size = write_cfi(image);
}

static bool read_bytes(void *ctx, u64 offset, void *buffer, size_t size)
{
	struct memory_file *file = ctx;

	assert(offset <= file->size && size <= file->size - offset);
	memset(buffer, 0, size);
	if (offset < file->stored)
		memcpy(buffer, file->data + offset,
		       min_t(u64, size, file->stored - offset));
	return ++file->nr_reads != file->failing_read;
}

enum dwu_error compile_file(struct memory_file *file, struct dwu_table **table)
{
	const struct dwu_elf elf = {
		.abi = &dwu_abi_x86,
		.size = file->size,
		.max_cfi_size = file->max_cfi_size,
		.read = read_bytes,
		.ctx = file,
	};

	return dwu_elf_compile(&elf, table);
}
