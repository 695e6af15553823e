// SPDX-License-Identifier: GPL-2.0
#include "elffile.h"

#include <ar.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decompress.h"
#include "dict.h"

#define WHAT_TO_GIVE "give an executable, library, object, module or vmlinux"
#define COPY_AGAIN "copy or install the file again"

/* Within reach of each other's 32-bit relative relocations */
#define LAYOUT_CODE 0x10000
#define LAYOUT_DATA 0x40000000

static const struct dwu_abi *const abis[] = {
	&dwu_abi_x86,
	&dwu_abi_arm64,
	&dwu_abi_riscv,
	&dwu_abi_sh,
};

/* What people give in place of a vmlinux. */
static const struct {
	const char *name;
	size_t offset;
	const char *magic;
} boot_images[] = {
	{ "a bzImage", 0x202, "HdrS" },
	{ "an arm64 Image", 0x38, "ARM\x64" },
	{ "a RISC-V Image", 0x38, "RSC\x05" },
	{ "an EFI zboot image", 4, "zimg" },
};

bool elf_file_fail(struct elf_file *file, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(file->error, sizeof(file->error), format, args);
	va_end(args);
	return false;
}

const u8 *elf_file_bytes(const struct elf_file *file, u64 offset, u64 size)
{
	if (offset > file->size || size > file->size - offset)
		return NULL;
	return file->image + offset;
}

const u8 *elf_file_loaded(const struct elf_file *file, u64 addr, u64 *room)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		u64 within = addr - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || within >= segment.p_filesz)
			continue;
		*room = segment.p_filesz - within;
		return elf_file_bytes(file, segment.p_offset + within, *room);
	}
	return NULL;
}

bool elf_file_read(void *file, u64 offset, void *buffer, size_t size)
{
	const u8 *bytes = elf_file_bytes(file, offset, size);

	if (bytes)
		memcpy(buffer, bytes, size);
	return bytes;
}

static bool has_magic(const struct elf_file *file, size_t offset,
		      const char *magic)
{
	const u8 *bytes = elf_file_bytes(file, offset, strlen(magic));

	return bytes && !memcmp(bytes, magic, strlen(magic));
}

/* Opening a device can have effects, and a container chooses its own paths. */
static bool open_regular(struct elf_file *file)
{
	struct stat st = { .st_mode = S_IFREG };

	stat(file->path, &st);
	if (S_ISDIR(st.st_mode))
		return elf_file_fail(
			file, "is a directory; name the ELF files in it");
	if (!S_ISREG(st.st_mode))
		return elf_file_fail(file, "not a regular file; " WHAT_TO_GIVE);
	file->fd =
		open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return file->fd >= 0 ||
	       elf_file_fail(file, "%m; check the path and its permissions");
}

/* No other file would fare better, so a search must not take it for missing. */
static _Noreturn void out_of_memory(const struct elf_file *file)
{
	die("%s: out of memory for its %zu MiB; raise the limit (ulimit -v)",
	    file->path, (file->size >> 20) + 1);
}

static bool map(struct elf_file *file)
{
	struct stat st;
	void *image;

	if (fstat(file->fd, &st))
		return elf_file_fail(file, "%m");
	if (!st.st_size)
		return elf_file_fail(
			file, "empty, so not an ELF file; " WHAT_TO_GIVE);

	file->size = st.st_size;
	image = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);
	if (image == MAP_FAILED && errno == ENOMEM)
		out_of_memory(file);
	if (image == MAP_FAILED)
		return elf_file_fail(
			file,
			"cannot be mapped (%m); copy it to an ordinary file");
	file->image = image;
	return true;
}

static void unmap(struct elf_file *file)
{
	if (file->image)
		munmap((void *)file->image, file->size);
	if (file->fd >= 0)
		close(file->fd);
	file->image = NULL;
	file->fd = -1;
}

static bool unpack(struct elf_file *file)
{
	const char *error;
	int fd;

	if (!is_compressed(file->image, file->size))
		return true;
	fd = memfd_create("dwunwind", MFD_CLOEXEC);
	error = fd < 0 ? strerror(errno) :
			 decompress(file->image, file->size, fd);
	unmap(file);
	file->fd = fd;
	return error ? elf_file_fail(file, "%s", error) : map(file);
}

static bool check_magic(struct elf_file *file)
{
	if (has_magic(file, 0, ELFMAG))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(boot_images); i++)
		if (has_magic(file, boot_images[i].offset,
			      boot_images[i].magic))
			return elf_file_fail(
				file,
				"is %s, which has no CFI; use the vmlinux from the kernel's debug package or build directory",
				boot_images[i].name);
	if (has_magic(file, 0, ARMAG))
		return elf_file_fail(
			file,
			"an archive, not an ELF file; unpack it with 'ar x'");
	return elf_file_fail(file, "not an ELF file; " WHAT_TO_GIVE);
}

static bool find_abi(struct elf_file *file)
{
	int word_size = gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4;
	int machine = file->header.e_machine;

	for (size_t i = 0; i < ARRAY_SIZE(abis); i++)
		if (abis[i]->machine == machine &&
		    abis[i]->word_size == word_size)
			file->abi = abis[i];
	return file->abi ||
	       elf_file_fail(
		       file,
		       "unsupported architecture (%s, %d-bit); give a file for x86-64, arm64, riscv64 or sh",
		       dwelf_elf_e_machine_string(machine) ?: "unknown",
		       8 * word_size);
}

/* libelf takes a file that ends before its headers for one that has none. */
static bool is_whole(struct elf_file *file)
{
	const GElf_Ehdr *h = &file->header;
	Elf_Scn *scn = NULL;
	GElf_Shdr section;

	if (h->e_phnum &&
	    !elf_file_bytes(file, h->e_phoff, (u64)h->e_phnum * h->e_phentsize))
		return false;
	if (h->e_shoff &&
	    !elf_file_bytes(file, h->e_shoff,
			    (u64)(h->e_shnum ?: 1) * h->e_shentsize))
		return false;
	if (elf_getshdrnum(file->elf, &file->nr_sections))
		return false;

	while ((scn = elf_nextscn(file->elf, scn)))
		if (!gelf_getshdr(scn, &section) ||
		    (section.sh_type != SHT_NOBITS && section.sh_size &&
		     !elf_file_bytes(file, section.sh_offset, section.sh_size)))
			return false;
	return true;
}

/*
 * Code goes first, so that a stripped module and its debug file agree on where
 * it is. Sections never touch, so that no end is taken for the next start.
 */
static void lay_out(struct elf_file *file)
{
	u64 code = LAYOUT_CODE, data = LAYOUT_DATA;
	Elf_Scn *scn = NULL;
	GElf_Shdr header;

	file->section_addrs = xcalloc(file->nr_sections, sizeof(u64));
	file->code_sizes = xcalloc(file->nr_sections, sizeof(u64));
	while ((scn = elf_nextscn(file->elf, scn))) {
		u64 *addr = &file->section_addrs[elf_ndxscn(scn)], *next;

		gelf_getshdr(scn, &header);
		if (is_code_section(&header))
			file->code_sizes[elf_ndxscn(scn)] = header.sh_size;
		if (file->header.e_type != ET_REL) {
			*addr = header.sh_addr;
		} else if (header.sh_flags & SHF_ALLOC) {
			next = is_code_section(&header) ? &code : &data;
			*addr = *next;
			if (header.sh_size)
				*next += (min_t(u64, header.sh_size, U32_MAX) |
					  15) +
					 1;
		}
	}
}

static bool parse(struct elf_file *file)
{
	const void *id;
	ssize_t size;

	file->elf = elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return elf_file_fail(
			file,
			"ELF header is truncated or damaged; " COPY_AGAIN);
	if (!find_abi(file))
		return false;
	if (!is_whole(file))
		return elf_file_fail(
			file,
			"truncated: its headers point past its %zu bytes; " COPY_AGAIN,
			file->size);
	if (file->header.e_type == ET_CORE)
		return elf_file_fail(file, "is a core dump; " WHAT_TO_GIVE);

	lay_out(file);
	size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (size > 0)
		build_id_set(&file->build_id, id, size);
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	*file = (struct elf_file){ .path = xstrdup(path), .fd = -1 };
	if (open_regular(file) && map(file) && unpack(file) &&
	    check_magic(file) && parse(file))
		return true;
	elf_file_close(file);
	return false;
}

/* Takes a zeroed or closed file too. */
void elf_file_close(struct elf_file *file)
{
	if (!file->path)
		return;
	elf_end(file->elf);
	unmap(file);
	free(file->section_addrs);
	free(file->code_sizes);
	free(file->path);
	file->elf = NULL;
	file->path = NULL;
}

void elf_file_set_home(struct elf_file *file, const char *root,
		       const char *path)
{
	free(file->path);
	file->path = xstrdup(path);
	file->root = intern_text(root);
}

const char *elf_file_section_name(const struct elf_file *file,
				  const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name,
			  GElf_Shdr *header)
{
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));)
		if (gelf_getshdr(scn, header) && header->sh_size &&
		    header->sh_type != SHT_NOBITS &&
		    !strcmp(elf_file_section_name(file, header), name))
			return scn;
	return NULL;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr header;

	while ((scn = elf_nextscn(file->elf, scn)))
		if (gelf_getshdr(scn, &header) && header.sh_size &&
		    !strcmp(elf_file_section_name(file, &header), name))
			return true;
	return false;
}

bool elf_file_is_vmlinux(const struct elf_file *file)
{
	return file->header.e_type != ET_REL &&
	       elf_file_has_section(file, ".init.text") &&
	       elf_file_has_section(file, "__param");
}

bool elf_file_is_module(const struct elf_file *file)
{
	return file->header.e_type == ET_REL &&
	       elf_file_has_section(file, ".gnu.linkonce.this_module");
}

void build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	*id = (struct build_id){ .size = min(size, sizeof(id->bytes)) };
	memcpy(id->bytes, bytes, id->size);
	for (size_t i = 0; i < id->size; i++)
		sprintf(id->hex + 2 * i, "%02x", id->bytes[i]);
}

size_t build_id_parse(struct build_id *id, const char *text)
{
	size_t digits = strspn(text, "0123456789abcdef");
	u8 bytes[MAX_BUILD_ID];
	size_t size = min(digits / 2, sizeof(bytes));

	for (size_t i = 0; i < size; i++)
		bytes[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 },
				   NULL, 16);
	build_id_set(id, bytes, size);
	return digits;
}
