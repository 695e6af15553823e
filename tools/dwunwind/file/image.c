// SPDX-License-Identifier: GPL-2.0
#include "image.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "debugfile.h"
#include "fdes.h"
#include "source.h"

/* Not 0, which marks discarded code in DWARF. */
#define RELOCATABLE_BASE 0x10000

static bool open_shared(const struct image *image, struct elf_file *shared)
{
	struct build_id id;
	const void *bytes;
	const char *name;
	Dwarf_Addr bias;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(
		dwfl_module_getdwarf(image->module, &bias), &name, &bytes);

	if (size <= 0)
		return false;
	build_id_set(&id, bytes, size);
	/* Failing this, libdw tries the name. */
	return shared_debug_file_open(&image->file, &id, shared);
}

static int find_debug_file(Dwfl_Module *module, void **userdata,
			   const char *name, Dwarf_Addr base, const char *path,
			   const char *link, GElf_Word crc, char **found)
{
	const struct image *image = *userdata;
	struct elf_file debug;
	Dwarf_Addr bias;
	int fd;

	/* With the DWARF at hand, this asks for dwz's file. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (bias != (Dwarf_Addr)-1 ? !open_shared(image, &debug) :
				     !debug_file_open(&image->file, &debug))
		return -1;
	*found = xstrdup(debug.path);
	fd = contents_open_for_libdw(&debug);
	elf_file_close(&debug);
	return fd;
}

static const Dwfl_Callbacks callbacks = {
	.find_debuginfo = find_debug_file,
	.section_address = dwfl_offline_section_address,
};

static void read_sections(struct image *image)
{
	const u64 flags = SHF_ALLOC | SHF_EXECINSTR;
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(image->module, &bias);
	Elf_Scn *scn = NULL;
	GElf_Shdr header;
	GElf_Phdr segment;

	while ((scn = elf_nextscn(elf, scn)))
		if (gelf_getshdr(scn, &header) &&
		    (header.sh_flags & flags) == flags)
			*array_add(image->sections,
				   image->nr_sections) = (struct code_section){
				header.sh_addr + bias, header.sh_size,
				elf_file_section_name(&image->file, &header)
			};
	if (image->nr_sections)
		return;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			*array_add(image->sections, image->nr_sections) =
				(struct code_section){ segment.p_vaddr,
						       segment.p_memsz, "" };
}

const struct code_section *image_section(const struct image *image, u64 address)
{
	for (size_t i = 0; i < image->nr_sections; i++)
		if (address - image->sections[i].start <
		    image->sections[i].size)
			return &image->sections[i];
	return NULL;
}

/* libdwfl knows where else symbols can be: in a debug file, or .gnu_debugdata. */
static void read_symbols(struct image *image)
{
	int count = max(dwfl_module_getsymtab(image->module), 0);
	struct symbol *items = xcalloc(count, sizeof(*items));
	size_t total = 0;

	for (int i = 0; i < count; i++) {
		const struct code_section *section;
		struct symbol *s = &items[total];
		GElf_Addr start;
		GElf_Sym sym;
		const char *name = dwfl_module_getsym_info(
			image->module, i, &sym, &start, NULL, NULL, NULL);

		if (!name || sym.st_shndx == SHN_UNDEF)
			continue;
		*s = (struct symbol){
			.addr = start,
			.name = name,
			.size = sym.st_size,
			.type = GELF_ST_TYPE(sym.st_info),
			.binding = GELF_ST_BIND(sym.st_info),
		};
		section = symbol_is_function(s) ? image_section(image, start) :
						  NULL;
		if (!section)
			continue;
		s->reach = s->size ?: section->start + section->size - start;
		total++;
	}
	functions_index(&image->functions, items, total);
}

struct image *image_new(struct elf_file *file)
{
	struct image *image = xcalloc(1, sizeof(*image));
	u64 base = file->header.e_type == ET_REL ? RELOCATABLE_BASE : 0;
	void **userdata;
	int fd = contents_open_for_libdw(file);

	image->file = *file;
	image->dwfl = must(dwfl_begin(&callbacks));
	image->module = dwfl_report_elf(image->dwfl, file->path, file->path, fd,
					base, true);
	dwfl_report_end(image->dwfl, NULL, NULL);
	if (!image->module) {
		close(fd);
		return image;
	}
	dwfl_module_info(image->module, &userdata, NULL, NULL, NULL, NULL, NULL,
			 NULL);
	*userdata = image;
	read_sections(image);
	read_symbols(image);
	return image;
}

void image_free(struct image *image)
{
	source_forget(image);
	dict_clear(&image->sigreturns);
	fde_finder_free(image->fdes);
	functions_deinit(&image->functions);
	free(image->sections);
	dwfl_end(image->dwfl);
	elf_file_close(&image->file);
	free(image);
}

static bool find_fde(struct image *image, u64 address, struct dwu_fde *fde)
{
	if (!image->fdes)
		image->fdes = fde_finder_new(&image->file);
	return fde_find(image->fdes, address, fde);
}

u64 image_fde_start(struct image *image, u64 address)
{
	struct dwu_fde fde;

	return find_fde(image, address, &fde) ? fde.start : 0;
}

bool image_address(const struct image *image, u64 offset, u64 *address)
{
	GElf_Phdr segment;

	/* A return address may be the first byte past the code. */
	for (int i = 0; gelf_getphdr(image->file.elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    offset - segment.p_offset <= segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

static bool has_bytes(const struct image *image, u64 address, const u8 *bytes,
		      size_t size)
{
	u64 room;
	const u8 *found = elf_file_loaded(&image->file, address, &room);

	return found && room >= size && !memcmp(found, bytes, size);
}

static bool is_sigreturn(struct image *image, u64 address)
{
	/* mov $__NR_rt_sigreturn, %rax; syscall. musl gives it no CFI. */
	static const u8 x86[] = { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 };
	struct dwu_fde fde;

	if (find_fde(image, address - 1, &fde) && fde.cie->signal_frame)
		return true;
	/* To look at the code of every frame would bring it all into memory. */
	return image->file.abi == &dwu_abi_x86 &&
	       !find_fde(image, address, &fde) &&
	       has_bytes(image, address, x86, sizeof(x86));
}

bool image_is_sigreturn(struct image *image, u64 address)
{
	bool *known = dict_find(&image->sigreturns, &address, sizeof(address));

	if (!known) {
		known = dict_add(&image->sigreturns, &address, sizeof(address),
				 sizeof(*known));
		*known = is_sigreturn(image, address);
	}
	return *known;
}
