// SPDX-License-Identifier: GPL-2.0
/*
 * The file may change while it is read. So each byte is read once, into our
 * own memory, and checked there.
 */
#include "core/source/image.h"

#define MAX_SECTION_NAME 32

static bool read_file(struct dwu_image *image, u64 offset, void *buffer,
		      size_t size)
{
	const struct dwu_elf *elf = image->elf;

	if (offset > elf->size || size > elf->size - offset)
		return false;
	if (elf->read(elf->ctx, offset, buffer, size))
		return true;
	image->read_failed = true;
	return false;
}

/* Returns how many bytes from @addr on are in the file, and where. */
u64 dwu_image_locate(const struct dwu_image *image, u64 addr, u64 *offset)
{
	for (unsigned int i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		u64 within = addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
			*offset = segment->p_offset + within;
			return segment->p_filesz - within;
		}
	}
	*offset = 0;
	return 0;
}

/* Reads what the file has for the address @addr. */
bool dwu_image_read(struct dwu_image *image, u64 addr, void *buffer,
		    size_t size)
{
	u64 offset;

	return dwu_image_locate(image, addr, &offset) >= size &&
	       read_file(image, offset, buffer, size);
}

enum dwu_error dwu_image_init(struct dwu_image *image,
			      const struct dwu_elf *elf)
{
	Elf64_Ehdr *header = &image->header;

	image->elf = elf;
	image->read_failed = false;
	if (elf->size < sizeof(*header))
		return DWU_ERR_NOT_ELF;
	if (!read_file(image, 0, header, sizeof(*header)))
		return DWU_ERR_READ;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG))
		return DWU_ERR_NOT_ELF;
	if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_machine != elf->abi->machine)
		return DWU_ERR_MACHINE;
	if (header->e_phentsize != sizeof(Elf64_Phdr) ||
	    header->e_phnum > DWU_MAX_ELF_SEGMENTS)
		return DWU_ERR_SEGMENTS;
	if (!read_file(image, header->e_phoff, image->segments,
		       header->e_phnum * sizeof(Elf64_Phdr)))
		return DWU_ERR_READ;
	return DWU_OK;
}

static bool read_section(struct dwu_image *image, unsigned int index,
			 Elf64_Shdr *section)
{
	return read_file(image,
			 image->header.e_shoff + index * sizeof(*section),
			 section, sizeof(*section));
}

/*
 * Finds sections that are loaded, by name. The size of an absent one is 0. A file need
 * not have section headers.
 */
void dwu_image_sections(struct dwu_image *image, const char *const *wanted,
			unsigned int nr_wanted, struct dwu_part *parts)
{
	const Elf64_Ehdr *header = &image->header;
	unsigned int count = min_t(u32, header->e_shnum, DWU_MAX_ELF_SECTIONS);
	Elf64_Shdr names, section;
	u64 offset;

	memset(parts, 0, nr_wanted * sizeof(*parts));
	if (header->e_shentsize != sizeof(section) ||
	    header->e_shstrndx >= header->e_shnum ||
	    !read_section(image, header->e_shstrndx, &names))
		return;

	for (unsigned int i = 1; i < count && read_section(image, i, &section);
	     i++) {
		u64 name_at = names.sh_offset + section.sh_name;
		char name[MAX_SECTION_NAME] = {};

		if (!section.sh_size ||
		    dwu_image_locate(image, section.sh_addr, &offset) <
			    section.sh_size ||
		    offset != section.sh_offset ||
		    !read_file(image, name_at, name,
			       min_t(u64, image->elf->size - name_at,
				     sizeof(name) - 1)))
			continue;
		for (unsigned int j = 0; j < nr_wanted; j++)
			if (!parts[j].size && !strcmp(name, wanted[j]))
				parts[j] = (struct dwu_part){ section.sh_addr,
							      section.sh_size };
	}
}

/* Returns the first segment of a type, or NULL. */
const Elf64_Phdr *dwu_image_segment(const struct dwu_image *image, u32 type)
{
	for (unsigned int i = 0; i < image->header.e_phnum; i++)
		if (image->segments[i].p_type == type)
			return &image->segments[i];
	return NULL;
}
