// SPDX-License-Identifier: GPL-2.0
#include "image.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "debugfile.h"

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
	fd = dup(debug.fd);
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

/* Prefers the name that a caller would have written: read to __libc_read. */
static int rank(const GElf_Sym *symbol, const char *name)
{
	return 32 * !!symbol->st_size +
	       16 * (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) -
	       min_t(int, strspn(name, "_"), 15);
}

static int by_address(const void *left, const void *right)
{
	const struct image_symbol *a = left, *b = right;

	if (a->start != b->start)
		return compare(a->start, b->start);
	return compare(a->rank, b->rank) ?: strcmp(b->name, a->name);
}

static bool names_code(const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	/* Half of a kernel's symbols name the padding before a function. */
	if (!name || !*name || symbol->st_shndx == SHN_UNDEF ||
	    starts_with(name, PADDING_PREFIX))
		return false;
	/* Assemblers leave mapping symbols and local labels. */
	if (type == STT_NOTYPE)
		return *name != '$' && strncmp(name, ".L", 2);
	return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static void read_symbols(struct image *image)
{
	int count = dwfl_module_getsymtab(image->module);
	u64 next = U64_MAX;

	for (int i = 0; i < count; i++) {
		const struct code_section *section;
		GElf_Addr start;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(
			image->module, i, &symbol, &start, NULL, NULL, NULL);

		if (!names_code(&symbol, name))
			continue;
		section = image_section(image, start);
		if (!section)
			continue;
		*array_add(image->symbols,
			   image->nr_symbols) = (struct image_symbol){
			.start = start,
			.size = symbol.st_size ?:
					section->start + section->size - start,
			.name = name,
			.rank = rank(&symbol, name),
			.sized = symbol.st_size,
		};
	}
	array_sort(image->symbols, image->nr_symbols, by_address);

	for (size_t i = image->nr_symbols; i--;) {
		struct image_symbol *s = &image->symbols[i];

		if (i + 1 < image->nr_symbols && s[1].start != s->start)
			next = s[1].start;
		if (!s->sized)
			s->size = min(s->size, next - s->start);
	}
}

struct image *image_new(struct elf_file *file)
{
	struct image *image = xcalloc(1, sizeof(*image));
	u64 base = file->header.e_type == ET_REL ? RELOCATABLE_BASE : 0;
	Dwfl *dwfl = must(dwfl_begin(&callbacks));
	void **userdata;

	image->file = *file;
	image->module = dwfl_report_elf(dwfl, file->path, file->path,
					dup(file->fd), base, true);
	dwfl_report_end(dwfl, NULL, NULL);
	if (!image->module)
		return image;
	dwfl_module_info(image->module, &userdata, NULL, NULL, NULL, NULL, NULL,
			 NULL);
	*userdata = image;
	read_sections(image);
	read_symbols(image);
	return image;
}

const struct image_symbol *image_symbol(const struct image *image, u64 address)
{
	const struct image_symbol *symbols = image->symbols;
	size_t rank = array_rank(symbols, image->nr_symbols, start, address);

	/* Assembly may put a few short functions inside a long one. */
	for (size_t i = rank; i && rank - i < 8; i--)
		if (address - symbols[i - 1].start < symbols[i - 1].size)
			return &symbols[i - 1];
	return NULL;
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
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->file.elf, i, &segment); i++) {
		u64 inside = address - segment.p_vaddr;
		const u8 *found;

		if (segment.p_type != PT_LOAD || inside >= segment.p_filesz)
			continue;
		found = elf_file_bytes(&image->file, segment.p_offset + inside,
				       size);
		return found && !memcmp(found, bytes, size);
	}
	return false;
}

static bool is_sigreturn(const struct image *image, u64 address)
{
	/* mov $__NR_rt_sigreturn, %rax; syscall. musl gives it no CFI. */
	static const u8 x86[] = { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 };
	Dwarf_Frame *frame;
	bool signal = false;
	Dwarf_Addr bias;
	Dwarf_CFI *cfi;

	if (image->file.abi == &dwu_abi_x86 &&
	    has_bytes(image, address, x86, sizeof(x86)))
		return true;
	cfi = dwfl_module_eh_cfi(image->module, &bias);
	if (cfi && !dwarf_cfi_addrframe(cfi, address - bias - 1, &frame)) {
		dwarf_frame_info(frame, NULL, NULL, &signal);
		free(frame);
	}
	return signal;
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
