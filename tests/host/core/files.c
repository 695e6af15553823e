// SPDX-License-Identifier: GPL-2.0
/* The kernel's ELF reader. */
#include "unit.h"

#include "support/image.h"

#define FIELD(member)                                       \
	{                                                   \
		offsetof(struct image, member),             \
			sizeof(((struct image *)0)->member) \
	}
#define SET(member, value)           \
	{                            \
		FIELD(member), value \
	}
#define NO_SECTIONS SET(header.e_shnum, 0)
#define TEXT segments[SEGMENT_TEXT]
#define DATA segments[SEGMENT_DATA]
#define HDR segments[SEGMENT_HDR]

struct edit {
	struct {
		size_t offset, size;
	} field;
	u64 value;
};

static struct image image;
static struct memory_file file;

static void open_image(void)
{
	image_init(&image);
	file = (struct memory_file){ &image, sizeof(image), sizeof(image) };
}

static void check_functions(void)
{
	size_t text = offsetof(struct image, text);

	assert_int_equal(table->nr_dropped, 0);
	assert_rule(text - 1, GAP);
	assert_rule(text, ENTRY_RULE);
	assert_rule(text + FUNCTION_SIZE + 1, "r7+32 ra=c-8");
	assert_rule(text + sizeof(image.text) - 1, "r7+48 ra=c-8");
	assert_rule(text + sizeof(image.text), GAP);
}

static const struct {
	const char *name;
	enum dwu_error error;
	struct edit edits[3];
} files[] = {
	{ "whole" },
	{ "no_section_headers", DWU_OK, { NO_SECTIONS } },
	{ "no_eh_frame_hdr", DWU_OK, { SET(HDR.p_type, PT_NULL) } },
	{ "hdr_with_no_table",
	  DWU_OK,
	  { NO_SECTIONS, SET(hdr.count_encoding, DW_EH_PE_omit) } },
	{ "section_headers_cut_off", DWU_OK, { SET(header.e_shoff, -8) } },
	{ "section_is_elsewhere",
	  DWU_OK,
	  { SET(sections[SECTION_EH_FRAME].sh_addr, DATA_BIAS) } },
	{ "other_data_after_eh_frame",
	  DWU_OK,
	  { NO_SECTIONS, SET(eh_frame[120], 0xff) } },
	{ "neither", DWU_ERR_NO_CFI, { NO_SECTIONS, SET(HDR.p_type, PT_NULL) } },
	{ "other_section_name",
	  DWU_ERR_NO_CFI,
	  { SET(names[10], '_'), SET(HDR.p_type, PT_NULL) } },
	{ "not_elf", DWU_ERR_NOT_ELF, { SET(header.e_ident[1], 'e') } },
	{ "32_bit",
	  DWU_ERR_MACHINE,
	  { SET(header.e_ident[EI_CLASS], ELFCLASS32) } },
	{ "arm64", DWU_ERR_MACHINE, { SET(header.e_machine, EM_AARCH64) } },
	{ "segment_size", DWU_ERR_SEGMENTS, { SET(header.e_phentsize, 32) } },
	{ "too_many_segments",
	  DWU_ERR_SEGMENTS,
	  { SET(header.e_phnum, DWU_MAX_ELF_SEGMENTS + 1) } },
	{ "segments_cut_off", DWU_ERR_READ, { SET(header.e_phoff, -8) } },
	{ "code_wraps", DWU_ERR_SEGMENTS, { SET(TEXT.p_vaddr, -8) } },
	{ "code_out_of_order",
	  DWU_ERR_SEGMENTS,
	  { SET(DATA.p_flags, PF_X), SET(DATA.p_vaddr, 0) } },
	{ "code_cut_off", DWU_ERR_READ, { SET(TEXT.p_filesz, 1 << 20) } },
	{ "hdr_version", DWU_ERR_HEADER, { NO_SECTIONS, SET(hdr.version, 2) } },
	{ "hdr_not_mapped",
	  DWU_ERR_HEADER,
	  { NO_SECTIONS, SET(HDR.p_vaddr, 0) } },
	{ "hdr_encoding",
	  DWU_ERR_HEADER,
	  { NO_SECTIONS, SET(hdr.pointer_encoding, DW_EH_PE_omit) } },
	{ "hdr_points_nowhere",
	  DWU_ERR_HEADER,
	  { NO_SECTIONS, SET(hdr.eh_frame, 1 << 20) } },
	{ "hdr_table_cut_off",
	  DWU_ERR_HEADER,
	  { NO_SECTIONS, SET(hdr.count, 1000) } },
	{ "hdr_entry_points_nowhere",
	  DWU_ERR_HEADER,
	  { NO_SECTIONS, SET(hdr.table[0][1], 1 << 20) } },
	{ "hdr_table_too_large",
	  DWU_ERR_SECTION_SIZE,
	  { NO_SECTIONS, SET(hdr.count, -1) } },
	{ "eh_frame_cut_off",
	  DWU_ERR_READ,
	  { SET(DATA.p_filesz, 1 << 20),
	    SET(sections[SECTION_EH_FRAME].sh_size, 1 << 19) } },
	{ "eh_frame_too_large",
	  DWU_ERR_SECTION_SIZE,
	  { SET(DATA.p_filesz, 1 << 30), SET(sections[SECTION_EH_FRAME].sh_size,
					     DWU_MAX_SECTION_BYTES + 1) } },
};

TEST_EACH(files)
{
	open_image();
	for (size_t i = 0; i < ARRAY_SIZE(c->edits); i++)
		memcpy((u8 *)&image + c->edits[i].field.offset,
		       &c->edits[i].value, c->edits[i].field.size);

	assert_error(compile_file(&file, &table), c->error);
	if (c->error)
		assert_true(allocations.bytes < 1 << 16);
	else
		check_functions();
}

TEST(limit_of_code_segments)
{
	struct {
		struct image image;
		Elf64_Phdr segments[DWU_MAX_ELF_CODE_SEGMENTS + 2];
	} big;

	open_image();
	big.image = image;
	big.image.header.e_phoff = offsetof(typeof(big), segments);
	big.image.header.e_phnum = ARRAY_SIZE(big.segments);
	big.segments[0] = image.DATA;
	for (size_t i = 1; i < ARRAY_SIZE(big.segments); i++) {
		big.segments[i] = image.TEXT;
		big.segments[i].p_vaddr += (i - 1) << 24;
	}
	file = (struct memory_file){ &big, sizeof(big), sizeof(big) };
	assert_error(compile_file(&file, &table), DWU_ERR_SEGMENTS);
	big.image.header.e_phnum--;
	assert_error(compile_file(&file, &table), DWU_OK);
	check_functions();
}

TEST(limit_of_sections)
{
	open_image();
	file.size = 1 << 30;
	image.header.e_shoff = sizeof(image);
	image.header.e_shnum = U16_MAX;
	assert_error(compile_file(&file, &table), DWU_OK);
	assert_true(file.nr_reads < DWU_MAX_ELF_SECTIONS + 10);
	check_functions();
}

TEST(truncated_anywhere)
{
	size_t end = offsetof(struct image, eh_frame);

	open_image();
	end += image.sections[SECTION_EH_FRAME].sh_size;
	for (file.size = 0; file.size < end; file.size++)
		assert_true(dwu_error_is_fatal(compile_file(&file, &table)));
	assert_error(compile_file(&file, &table), DWU_OK);
}

/* A failure to read section headers leaves .eh_frame_hdr. */
TEST(each_read_fails)
{
	unsigned int nr_refused = 0;

	open_image();
	do {
		file.nr_reads = 0;
		file.failing_read++;
		dwu_table_free(table);
		table = NULL;
		if (compile_file(&file, &table))
			nr_refused++;
		else
			check_functions();
	} while (file.nr_reads >= file.failing_read);
	assert_int_equal(nr_refused, 3);
}

static bool read_at_first(void *ctx, u64 offset, void *buffer, size_t size)
{
	unsigned int *reads_left = ctx;

	if (!*reads_left)
		return false;
	--*reads_left;
	memcpy(buffer, (u8 *)&image + offset, size);
	return true;
}

/* A failing disk says nothing about the file, which is worth another try. */
TEST(reads_keep_failing)
{
	unsigned int good_reads = 0, reads_left;
	const struct dwu_elf elf = {
		.abi = &dwu_abi_x86,
		.size = sizeof(image),
		.read = read_at_first,
		.ctx = &reads_left,
	};

	open_image();
	for (;;) {
		enum dwu_error error;

		reads_left = good_reads++;
		error = dwu_elf_compile(&elf, &table);
		if (!error)
			break;
		assert_error(error, DWU_ERR_READ);
	}
	assert_true(good_reads > 3);
	check_functions();
}

TEST(each_allocation_fails)
{
	open_image();
	assert_error(compile_file(&file, &table), DWU_OK);
	for (unsigned int nth = allocations.count; nth; nth--) {
		allocations = (struct allocations){ .failing = nth };
		assert_error(compile_file(&file, &table), DWU_ERR_MEMORY);
	}
}

TEST(more_cfi_than_memory_allows)
{
	open_image();
	file.max_cfi_size = image.sections[SECTION_EH_FRAME].sh_size - 1;
	assert_error(compile_file(&file, &table), DWU_ERR_MEMORY);
	file.max_cfi_size++;
	assert_error(compile_file(&file, &table), DWU_OK);
}
