// SPDX-License-Identifier: GPL-2.0
#include "binary.h"

#include "debugfile.h"
#include "ehhdr.h"

/* Copies what follows @prefix in the first of the section's strings with it. */
static bool read_string(const struct elf_file *file, const char *section,
			const char *prefix, char *to, size_t room)
{
	size_t skip = strlen(prefix), length;
	const char *text, *end;
	GElf_Shdr header;

	if (!elf_file_section(file, section, &header))
		return false;
	text = (const char *)file->image + header.sh_offset;
	for (end = text + header.sh_size; text < end; text += length + 1) {
		length = strnlen(text, end - text);
		if (length >= skip && length - skip < room &&
		    !memcmp(text, prefix, skip)) {
			memcpy(to, text + skip, length - skip);
			return true;
		}
	}
	return false;
}

static void classify(struct binary *b)
{
	const struct elf_file *file = &b->file;

	b->extracted = read_string(file, EXTRACTED_NAME, "", b->module,
				   sizeof(b->module));
	if (b->extracted) {
		b->kind = *b->module ? BINARY_MODULE : BINARY_VMLINUX;
	} else if (elf_file_is_module(file)) {
		b->kind = BINARY_MODULE;
		read_string(file, ".modinfo", "name=", b->module,
			    sizeof(b->module));
	} else if (elf_file_is_vmlinux(file)) {
		b->kind = BINARY_VMLINUX;
	} else if (file->header.e_type == ET_REL) {
		b->kind = BINARY_OBJECT;
	}
}

static void add_cfi(struct binary *b, struct contents bytes, bool debug_frame)
{
	struct cfi *cfi = &b->cfi[b->nr_cfi++];

	*cfi = (struct cfi){
		.name = debug_frame ? ".debug_frame" : ".eh_frame",
		.contents = bytes,
		.section = {
			.abi = b->file.abi,
			.data = bytes.data,
			.size = bytes.size,
			.addr = bytes.addr,
			.big_endian = elf_file_big_endian(&b->file),
			.debug_frame = debug_frame,
		},
	};
	binary_list_spans(b, cfi);
	if (debug_frame)
		binary_empty_discarded(b, cfi);
}

static bool read_cfi(struct binary *b, struct elf_file *from, Elf_Scn *scn,
		     bool debug_frame)
{
	struct contents contents;

	if (contents_read(&contents, from, scn)) {
		add_cfi(b, contents, debug_frame);
		return true;
	}
	return from != &b->file &&
	       elf_file_fail(&b->file, "%s: %s", from->path, from->error);
}

static bool read_eh_frame(struct binary *b)
{
	GElf_Shdr header;
	Elf_Scn *scn = elf_file_section(&b->file, ".eh_frame", &header);
	struct contents contents;
	struct eh_hdr hdr;

	if (scn)
		return read_cfi(b, &b->file, scn, false);
	if (b->kind == BINARY_PROGRAM && eh_hdr_read(&hdr, &b->file)) {
		contents = (struct contents){
			.data = hdr.eh_frame_data,
			.size = eh_hdr_measure(&hdr),
			.addr = hdr.eh_frame,
		};
		add_cfi(b, contents, false);
	}
	return true;
}

static Elf_Scn *find_debug(const struct elf_file *file, const char *plain,
			   const char *compressed)
{
	GElf_Shdr header;

	if (!file->elf)
		return NULL;
	return elf_file_section(file, plain, &header) ?:
		       elf_file_section(file, compressed, &header);
}

static Elf_Scn *find_debug_frame(const struct elf_file *file)
{
	return find_debug(file, ".debug_frame", ".zdebug_frame");
}

static bool has_debug_info(const struct elf_file *file)
{
	return find_debug(file, ".debug_info", ".zdebug_info");
}

static bool read_debug_frame(struct binary *b)
{
	struct elf_file *from = b->debug.elf ? &b->debug : &b->file;
	Elf_Scn *scn = find_debug_frame(from);

	return !scn || read_cfi(b, from, scn, true);
}

/* A program may just lack CFI. With these files, the user wants another. */
static bool explain_no_cfi(struct binary *b)
{
	if (b->nr_cfi || !b->nr_code)
		return true;
	if (b->kind == BINARY_PROGRAM && !b->code[0].bytes)
		return elf_file_fail(
			&b->file,
			"a separate debug file with no CFI; give the program that it belongs to");
	if (b->kind == BINARY_VMLINUX)
		return elf_file_fail(
			&b->file,
			"a stripped vmlinux, with no CFI; install the kernel's debug package, or build with CONFIG_DEBUG_INFO");
	if (b->kind == BINARY_MODULE && !has_debug_info(&b->file) &&
	    !has_debug_info(&b->debug))
		return elf_file_fail(
			&b->file,
			"a stripped module, with no CFI; install the kernel's debug package, or build with CONFIG_DEBUG_INFO");
	return true;
}

bool binary_open(struct binary *b, const char *path)
{
	*b = (struct binary){};
	if (!elf_file_open(&b->file, path))
		return false;
	classify(b);
	binary_list_code(b);

	if (!b->extracted && !find_debug_frame(&b->file) &&
	    !has_debug_info(&b->file))
		debug_file_open(&b->file, &b->debug);
	if (!symtab_init(&b->symtab, &b->debug, SHT_SYMTAB) &&
	    !symtab_init(&b->symtab, &b->file, SHT_SYMTAB))
		symtab_init(&b->symtab, &b->file, SHT_DYNSYM);

	if (!read_eh_frame(b) || !read_debug_frame(b))
		return false;
	b->stripped = !explain_no_cfi(b);
	return !b->stripped;
}

void binary_close(struct binary *b)
{
	for (size_t i = 0; i < b->nr_cfi; i++) {
		contents_free(&b->cfi[i].contents);
		free(b->cfi[i].spans);
	}
	functions_deinit(&b->functions);
	free(b->code);
	elf_file_close(&b->debug);
	elf_file_close(&b->file);
}
