// SPDX-License-Identifier: GPL-2.0
/*
 * An extracted file is like a separate debug file: its sections of code have
 * addresses but no bytes. Beside them are the relocated CFI, the build ID, the
 * anchors, and the two sections that binary.h describes. A module keeps its
 * made-up addresses, and so is no longer relocatable.
 */
#include "excerpt.h"

#include <errno.h>
#include <zlib.h>

#define ZLIB_LEVEL 4

struct buffer {
	u8 *data;
	size_t size;
};

/* libelf reads the buffers only when it writes the file. */
struct writer {
	const struct binary *binary;
	Elf *elf;
	Elf_Scn *last_code;
	struct buffer section_names;
	struct buffer note;
	struct buffer distrusted;
	struct buffer compressed;
	struct buffer symbols;
	struct buffer symbol_names;
};

/* Returns where the bytes went. */
static size_t put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		*array_add(buffer->data, buffer->size) = ((const u8 *)bytes)[i];
	return buffer->size - size;
}

static size_t put_string(struct buffer *buffer, const char *text)
{
	return put_bytes(buffer, text, strlen(text) + 1);
}

static void put_number(const struct writer *w, struct buffer *buffer, u64 value,
		       unsigned int size)
{
	bool big_endian = elf_file_big_endian(&w->binary->file);

	for (unsigned int i = 0; i < size; i++)
		*array_add(buffer->data, buffer->size) =
			value >> 8 * (big_endian ? size - 1 - i : i);
}

static Elf_Scn *add_section(struct writer *w, const char *name,
			    GElf_Shdr header, struct buffer contents)
{
	Elf_Scn *scn = must(elf_newscn(w->elf));
	Elf_Data *data = must(elf_newdata(scn));

	header.sh_name = put_string(&w->section_names, name);
	header.sh_addralign = header.sh_addralign ?: 1;
	gelf_update_shdr(scn, &header);
	data->d_buf = contents.data;
	data->d_size = contents.size;
	data->d_align = header.sh_addralign;
	return scn;
}

/* Returns the section's index. */
static size_t add_code(struct writer *w, const struct dwunwind_span *span)
{
	GElf_Shdr header = {
		.sh_type = SHT_NOBITS,
		.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
		.sh_addr = span->addr,
	};
	const char *name = binary_code_at(w->binary, span->addr)->name;

	w->last_code = add_section(w, name ?: ".text", header,
				   (struct buffer){ NULL, span->size });
	return elf_ndxscn(w->last_code);
}

static void add_code_and_anchors(struct writer *w,
				 const struct request *request)
{
	size_t symbol_size = gelf_fsize(w->elf, ELF_T_SYM, 1, EV_CURRENT);
	GElf_Shdr header = {
		.sh_type = SHT_SYMTAB,
		.sh_addralign = w->binary->file.abi->word_size,
		.sh_entsize = symbol_size,
		.sh_info = 1,
	};
	Elf_Data *data;
	Elf_Scn *scn;

	w->symbols.size = (request->nr_spans + 1) * symbol_size;
	w->symbols.data = xcalloc(1, w->symbols.size);
	scn = add_section(w, ".symtab", header, w->symbols);
	data = must(elf_getdata(scn, NULL));
	data->d_type = ELF_T_SYM;

	put_string(&w->symbol_names, "");
	for (size_t i = 0; i < request->nr_spans; i++) {
		const struct dwunwind_span *span = &request->spans[i];
		GElf_Sym symbol = {
			.st_name = put_string(&w->symbol_names, span->anchor),
			.st_info = GELF_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = add_code(w, span),
			.st_value = span->anchor_addr,
		};

		gelf_update_sym(data, i + 1, &symbol);
	}

	gelf_getshdr(scn, &header);
	header.sh_link = elf_ndxscn(
		add_section(w, ".strtab", (GElf_Shdr){ .sh_type = SHT_STRTAB },
			    w->symbol_names));
	gelf_update_shdr(scn, &header);
}

static void add_identity(struct writer *w)
{
	const struct build_id *id = &w->binary->file.build_id;
	const char *module = w->binary->module;

	put_number(w, &w->note, sizeof(ELF_NOTE_GNU), 4);
	put_number(w, &w->note, id->size, 4);
	put_number(w, &w->note, NT_GNU_BUILD_ID, 4);
	put_string(&w->note, ELF_NOTE_GNU);
	put_bytes(&w->note, id->bytes, id->size);
	put_number(w, &w->note, 0, -id->size & 3);
	add_section(w, ".note.gnu.build-id",
		    (GElf_Shdr){ .sh_type = SHT_NOTE, .sh_addralign = 4 },
		    w->note);
	add_section(w, EXTRACTED_NAME, (GElf_Shdr){ .sh_type = SHT_PROGBITS },
		    (struct buffer){ (u8 *)module, strlen(module) + 1 });
}

/* elf_compress() knows only zlib's best level, which takes 20 times as long. */
static void compress_cfi(struct writer *w, struct buffer cfi)
{
	unsigned int word = w->binary->file.abi->word_size;
	struct buffer *out = &w->compressed;
	uLongf size = compressBound(cfi.size);

	/* An Elf32_Chdr or Elf64_Chdr */
	put_number(w, out, ELFCOMPRESS_ZLIB, 4);
	put_number(w, out, 0, word - 4);
	put_number(w, out, cfi.size, word);
	put_number(w, out, 1, word);
	out->data = must(realloc(out->data, out->size + size));
	if (compress2(out->data + out->size, &size, cfi.data, cfi.size,
		      ZLIB_LEVEL))
		die("out of memory");
	out->size += size;
}

static void add_cfi(struct writer *w, const struct request *request)
{
	const struct dwu_section *section = &request->cfi->section;
	GElf_Shdr header = { .sh_type = SHT_PROGBITS };
	struct buffer contents = { (u8 *)section->data, section->size };

	for (size_t i = 0; i < request->nr_distrusted; i++) {
		put_number(w, &w->distrusted, request->distrusted[i].start, 8);
		put_number(w, &w->distrusted, request->distrusted[i].end, 8);
	}
	add_section(w, EXTRACTED_DISTRUSTED, header, w->distrusted);

	header.sh_addr = section->addr;
	/* Other tools expect only debug sections to be compressed. */
	if (section->debug_frame) {
		compress_cfi(w, contents);
		contents = w->compressed;
		header.sh_flags = SHF_COMPRESSED;
		header.sh_addralign = w->binary->file.abi->word_size;
	}
	add_section(w, request->cfi->name, header, contents);
}

static bool start_file(struct writer *w)
{
	const struct elf_file *file = &w->binary->file;
	GElf_Ehdr header = {
		.e_type = ET_EXEC,
		.e_machine = file->header.e_machine,
		.e_version = EV_CURRENT,
		.e_flags = file->header.e_flags,
	};

	memcpy(header.e_ident, file->header.e_ident, EI_NIDENT);
	put_string(&w->section_names, "");
	return w->elf && gelf_newehdr(w->elf, gelf_getclass(file->elf)) &&
	       gelf_update_ehdr(w->elf, &header);
}

/* One segment, with no bytes in the file, holds all the code. */
static bool add_segment(struct writer *w, const struct request *request)
{
	const struct dwunwind_span *spans = request->spans;
	GElf_Phdr segment = { .p_type = PT_LOAD,
			      .p_flags = PF_R | PF_X,
			      .p_align = 1 };
	size_t count = request->nr_spans;
	GElf_Shdr header;

	if (!gelf_newphdr(w->elf, 1) || elf_update(w->elf, ELF_C_NULL) < 0)
		return false;
	if (count && gelf_getshdr(w->last_code, &header)) {
		segment.p_offset = header.sh_offset;
		segment.p_vaddr = spans[0].addr;
		segment.p_memsz = spans[count - 1].addr +
				  spans[count - 1].size - spans[0].addr;
	}
	return gelf_update_phdr(w->elf, 0, &segment);
}

static bool add_section_names(struct writer *w)
{
	Elf_Scn *scn = add_section(w, ".shstrtab",
				   (GElf_Shdr){ .sh_type = SHT_STRTAB },
				   (struct buffer){});
	Elf_Data *data = must(elf_getdata(scn, NULL));
	GElf_Ehdr header;

	/* Only now does it hold its own name. */
	data->d_buf = w->section_names.data;
	data->d_size = w->section_names.size;
	gelf_getehdr(w->elf, &header);
	header.e_shstrndx = elf_ndxscn(scn);
	return gelf_update_ehdr(w->elf, &header);
}

static bool write_file(struct writer *w, const struct request *request)
{
	if (!start_file(w))
		return false;
	add_identity(w);
	add_code_and_anchors(w, request);
	if (request->cfi)
		add_cfi(w, request);
	return add_section_names(w) && add_segment(w, request) &&
	       elf_update(w->elf, ELF_C_WRITE) > 0;
}

const char *excerpt_write(int fd, const struct binary *binary,
			  const struct request *request)
{
	struct writer w = { binary, elf_begin(fd, ELF_C_WRITE, NULL) };
	const char *error = NULL;

	errno = 0;
	if (request->nr_spans > DWU_MAX_SPANS)
		error = "too many sections of code for the module";
	else if (!write_file(&w, request))
		error = errno ? strerror(errno) : elf_errmsg(-1);
	elf_end(w.elf);
	free(w.section_names.data);
	free(w.note.data);
	free(w.distrusted.data);
	free(w.compressed.data);
	free(w.symbols.data);
	free(w.symbol_names.data);
	return error;
}
