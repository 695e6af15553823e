// SPDX-License-Identifier: GPL-2.0
#include "contents.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "core/bounds.h"

/* ELFCOMPRESS_ZSTD, which is newer than some libelfs in use */
#define COMPRESS_ZSTD 2
/* No DWARF shrinks by more, and a damaged header may claim any size. */
#define MAX_RATIO 1000

static bool is_zstd(Elf_Scn *scn, GElf_Chdr *packed)
{
	return gelf_getchdr(scn, packed) && packed->ch_type == COMPRESS_ZSTD;
}

/* Returns @size bytes for the caller to free, or NULL. */
static u8 *unpack_zstd(const struct elf_file *file, const GElf_Shdr *header,
		       u64 size)
{
	size_t skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	u8 *plain = xcalloc(1, size);

	if (ZSTD_decompress(plain, size, file->image + header->sh_offset + skip,
			    header->sh_size - skip) == size)
		return plain;
	free(plain);
	return NULL;
}

static bool unpack(struct contents *contents, const struct elf_file *file,
		   Elf_Scn *scn, const GElf_Shdr *header, const char *name)
{
	GElf_Chdr packed;
	Elf_Data *data;

	if (header->sh_flags & SHF_COMPRESSED) {
		if (!gelf_getchdr(scn, &packed) ||
		    packed.ch_size > DWU_MAX_SECTION_BYTES)
			return false;
		if (packed.ch_type == COMPRESS_ZSTD) {
			contents->copy =
				unpack_zstd(file, header, packed.ch_size);
			contents->data = contents->copy;
			contents->size = packed.ch_size;
			return contents->copy;
		}
		if (elf_compress(scn, 0, 0) < 0)
			return false;
	} else if (!starts_with(name, ".zdebug")) {
		return true;
	} else if ((size_t)dwelf_scn_gnu_compressed_size(scn) >
			   DWU_MAX_SECTION_BYTES ||
		   elf_compress_gnu(scn, 0, 0) < 0) {
		return false;
	}
	data = elf_getdata(scn, NULL);
	if (!data || !data->d_buf)
		return false;
	contents->data = data->d_buf;
	contents->size = data->d_size;
	return true;
}

static bool read_section(struct contents *contents, struct elf_file *file,
			 Elf_Scn *scn, const GElf_Shdr *header)
{
	const char *name = elf_file_section_name(file, header);

	if (!unpack(contents, file, scn, header, name))
		return elf_file_fail(
			file,
			"compressed section %s is damaged or over 128 MiB; rebuild or reinstall the file",
			name);
	if (file->header.e_type != ET_REL)
		return true;
	if (!contents->copy) {
		contents->copy = memcpy(xcalloc(1, contents->size),
					contents->data, contents->size);
		contents->data = contents->copy;
	}
	return relocate(file, scn, contents->copy, contents->size);
}

/* @scn is from elf_file_section(), so its bytes are in the file. */
bool contents_read(struct contents *contents, struct elf_file *file,
		   Elf_Scn *scn)
{
	GElf_Shdr header;

	gelf_getshdr(scn, &header);
	*contents = (struct contents){
		.data = elf_file_bytes(file, header.sh_offset, header.sh_size),
		.size = header.sh_size,
		.addr = file->section_addrs[elf_ndxscn(scn)],
	};
	if (read_section(contents, file, scn, &header))
		return true;
	contents_free(contents);
	return false;
}

void contents_free(struct contents *contents)
{
	free(contents->copy);
	*contents = (struct contents){};
}

static bool libelf_lacks_zstd(const struct elf_file *file)
{
	/* A trial changes the section, so it needs a handle of its own. */
	Elf *elf = elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	Elf_Scn *scn = NULL;
	GElf_Chdr packed;
	bool lacks;

	while ((scn = elf_nextscn(elf, scn)) && !is_zstd(scn, &packed))
		continue;
	lacks = scn && elf_compress(scn, 0, 0) < 0;
	elf_end(elf);
	return lacks;
}

/* Adds @scn's plain bytes to the end of @fd, and points its header at them. */
static bool append_plain(int fd, const struct elf_file *file, Elf_Scn *scn,
			 u64 size)
{
	Elf64_Shdr header;
	Elf_Data data = { &header, ELF_T_SHDR, EV_CURRENT, sizeof(header) };
	u8 *plain;
	bool done;

	gelf_getshdr(scn, &header);
	plain = size / MAX_RATIO > header.sh_size ?
			NULL :
			unpack_zstd(file, &header, size);
	header.sh_offset = (lseek(fd, 0, SEEK_END) + 15) & -16;
	header.sh_size = size;
	header.sh_flags &= ~SHF_COMPRESSED;
	done = plain && pwrite(fd, plain, size, header.sh_offset) == size &&
	       elf64_xlatetof(&data, &data, file->header.e_ident[EI_DATA]) &&
	       pwrite(fd, &header, sizeof(header),
		      file->header.e_shoff + elf_ndxscn(scn) * sizeof(header)) >
		       0;
	free(plain);
	return done;
}

int contents_open_for_libdw(const struct elf_file *file)
{
	GElf_Chdr packed;
	bool done;
	int fd;

	if (!libelf_lacks_zstd(file))
		return dup(file->fd);
	fd = memfd_create("dwunwind", MFD_CLOEXEC);
	done = gelf_getclass(file->elf) == ELFCLASS64 &&
	       write(fd, file->image, file->size) == file->size;
	for (Elf_Scn *scn = NULL; done && (scn = elf_nextscn(file->elf, scn));)
		if (is_zstd(scn, &packed))
			done = append_plain(fd, file, scn, packed.ch_size);
	if (done)
		return fd;
	close(fd);
	complain_of_many(
		"%s: its DWARF is compressed with zstd, and cannot be unpacked; try 'objcopy --decompress-debug-sections'",
		file->path);
	return dup(file->fd);
}
