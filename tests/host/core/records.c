// SPDX-License-Identifier: GPL-2.0
/* The forms that CIEs and FDEs take, and what a broken one costs. */
#include "unit.h"

#define PUSH OPS(DW_CFA_advance_loc2, 1, 1, CFA_OFFSET(16))

static void check_function(const char *suffix)
{
	char rule[64];

	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE + 0x123, 0x200, PUSH);
	compile();
	assert_int_equal(table->nr_dropped, 0);
	snprintf(rule, sizeof(rule), "r7+16 ra=c-8%s", suffix);
	assert_rule(CODE + 0x122, GAP);
	assert_string_not_equal(rule_at(CODE + 0x223), rule);
	assert_rule(CODE + 0x224, rule);
	assert_rule(CODE + 0x322, rule);
	assert_rule(CODE + 0x323, GAP);
}

/* Checks @cfi.cie in each section, DWARF format, byte order and word size. */
static void check_all_forms(const char *suffix)
{
	for (int form = 0; form < 16; form++) {
		cfi.out.size = 0;
		cfi.section.debug_frame = form & 1;
		cfi.cie.dwarf64 = form & 2;
		cfi.section.big_endian = form & 4;
		cfi.section.abi = form & 8 ? &dwu_abi_sh : &dwu_abi_x86;
		cfi.cie.addr_size = cfi.section.abi->word_size;
		check_function(suffix);
	}
}

static const struct {
	const char *name;
	u8 encoding;
} encodings[] = {
	{ "absptr", DW_EH_PE_absptr },
	{ "uleb128", DW_EH_PE_uleb128 },
	{ "udata2", DW_EH_PE_udata2 },
	{ "udata4", DW_EH_PE_udata4 },
	{ "udata8", DW_EH_PE_udata8 },
	{ "pcrel_absptr", DW_EH_PE_pcrel },
	{ "pcrel_signed", DW_EH_PE_pcrel | DW_EH_PE_signed },
	{ "pcrel_sleb128", DW_EH_PE_pcrel | DW_EH_PE_sleb128 },
	{ "pcrel_sdata2", DW_EH_PE_pcrel | DW_EH_PE_sdata2 },
	{ "pcrel_sdata4", DW_EH_PE_pcrel | DW_EH_PE_sdata4 },
	{ "pcrel_sdata8", DW_EH_PE_pcrel | DW_EH_PE_sdata8 },
	{ "textrel", DW_EH_PE_textrel | DW_EH_PE_udata2 },
	{ "datarel", DW_EH_PE_datarel | DW_EH_PE_sdata4 },
	{ "funcrel", DW_EH_PE_funcrel | DW_EH_PE_udata4 },
	{ "aligned", DW_EH_PE_aligned },
};

TEST_EACH(encodings)
{
	cfi.section.text_base = 0x700;
	cfi.section.data_base = 0x9000;
	cfi.cie.augmentation = "zPR";
	cfi.cie.encoding = c->encoding;
	cfi.cie.personality_encoding = c->encoding | DW_EH_PE_indirect;
	check_all_forms("");
}

TEST(funcrel_set_loc)
{
	cfi.cie.encoding = DW_EH_PE_funcrel | DW_EH_PE_uleb128;
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 9, OPS(DW_CFA_set_loc, 5, CFA_OFFSET(16)));
	compile();
	assert_rule(CODE + 4, ENTRY_RULE);
	assert_rule(CODE + 5, "r7+16 ra=c-8");
}

static const struct {
	const char *name;
	u8 version;
	const char *letters;
} cies[] = {
	{ "version_1", 1, "" },		{ "version_3", 3, "" },
	{ "version_4", 4, "" },		{ "augmentation_z", 1, "z" },
	{ "augmentation_R", 3, "zR" },	{ "augmentation_P", 4, "zP" },
	{ "augmentation_L", 1, "zLR" }, { "augmentation_S", 1, "zRS" },
	{ "augmentation_B", 1, "zBR" }, { "augmentation_G", 1, "zRG" },
	{ "bare_S", 1, "S" },		{ "all_augmentations", 4, "zPLRSBG" },
};

TEST_EACH(cies)
{
	cfi.cie.version = c->version;
	cfi.cie.augmentation = c->letters;
	check_all_forms(strchr(c->letters, 'S') ? " signal" : "");
}

TEST(omitted_personality)
{
	cfi.cie.augmentation = "zPR";
	cfi.cie.personality_encoding = DW_EH_PE_omit;
	check_function("");
}

TEST(version_4_overrides_the_address_size)
{
	cfi.cie.version = 4;
	cfi.cie.augmentation = "";
	cfi.cie.addr_size = 4;
	check_function("");
}

/* Version 1 has a byte for it, and the others a number of any length. */
TEST(high_return_column)
{
	cfi.cie.ra_column = 200;
	cfi.cie.program =
		OPS(DW_CFA_def_cfa, RSP, 8, DW_CFA_offset_extended, 200, 1, 1);
	check_function("");
	cfi.out.size = 0;
	cfi.cie.version = 3;
	check_function("");
}

TEST(big_endian_operand)
{
	cfi.section.big_endian = true;
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 0x300,
		    OPS(DW_CFA_advance_loc4, 0, 0, 2, 1, CFA_OFFSET(16)));
	compile();
	assert_rule(CODE + 0x200, ENTRY_RULE);
	assert_rule(CODE + 0x201, "r7+16 ra=c-8");
}

TEST(addresses_wrap_at_32_bits)
{
	cfi.section.abi = &dwu_abi_sh;
	cfi.section.addr = 0xfffff000;
	check_function("");
}

TEST(return_address_stays_in_its_register)
{
	cfi.section.abi = &dwu_abi_arm64;
	cfi.cie.ra_column = 30;
	cfi.cie.program = OPS(DW_CFA_def_cfa, 31, 0);
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 8, OPS(ADVANCE(4), DW_CFA_same_value, 30));
	compile();
	assert_rule(CODE, "r31+0 ra=r30");
	assert_rule(CODE + 4, "r31+0 ra=r30");
}

TEST(state_remembered_by_the_cie)
{
	cfi.cie.program = OPS(DW_CFA_def_cfa, RSP, 8, SAVED(RIP, 1),
			      DW_CFA_remember_state, CFA_OFFSET(16));
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 1, OPS(DW_CFA_restore_state));
	cfi_add_fde(&cfi, CODE + 1, 1, OPS(DW_CFA_restore_state));
	compile();
	assert_rule(CODE + 1, ENTRY_RULE);
}

TEST(outermost_frame_needs_no_cfa)
{
	cfi.cie.program = OPS(DW_CFA_undefined, RIP);
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 1, NO_OPS);
	compile();
	assert_int_equal(dwu_table_lookup(table, CODE)->kind,
			 DWU_RULE_OUTERMOST);
}

TEST(terminator_in_mid_section)
{
	put_fill(&cfi.out, 0, 4);
	check_function("");
}

/* The FDE at @offset, for CODE, is lost. A sound one after it must not be. */
static void check_dropped(size_t offset, enum dwu_error error)
{
	struct cfi sound;

	cfi_init(&sound, &dwu_abi_x86);
	cfi.cie = sound.cie;
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE + 16, 16, NO_OPS);
	compile();
	assert_error(table->first_error, error);
	assert_int_equal(table->first_error_offset, offset);
	assert_int_equal(table->nr_dropped, 1);
	assert_rule(CODE, GAP);
	assert_rule(CODE + 16, ENTRY_RULE);
}

static const struct {
	const char *name;
	enum dwu_error error;
	struct cie_spec cie;
} bad_cies[] = {
	{ "version_2", DWU_ERR_CIE_VERSION, { 2, "" } },
	{ "version_5", DWU_ERR_CIE_VERSION, { 5, "" } },
	{ "unknown_letter", DWU_ERR_AUGMENTATION, { 1, "zX" } },
	{ "letters_without_z", DWU_ERR_AUGMENTATION, { 1, "eh" } },
	{ "short_addresses", DWU_ERR_ADDRESS_SIZE, { 4, "", .addr_size = 2 } },
	{ "segments", DWU_ERR_ADDRESS_SIZE, { 4, "", .segment_size = 2 } },
	{ "unknown_format", DWU_ERR_ENCODING, { 1, "zR", 0x05 } },
	{ "unknown_base", DWU_ERR_ENCODING, { 1, "zR", 0x63 } },
	{ "indirect_start", DWU_ERR_ENCODING, { 1, "zR", 0x9b } },
	{ "bad_personality", DWU_ERR_ENCODING, { 1, "zP", 0, 0x0d } },
	{ "no_cfa", DWU_ERR_NO_CFA, { 1, "" } },
	{ "advance_in_a_cie",
	  DWU_ERR_LOCATION,
	  { 1, "", .code_align = 1, .program = OPS(ADVANCE(1)) } },
	{ "bad_opcode_in_a_cie",
	  DWU_ERR_OPCODE,
	  { 1, "", .program = OPS(DW_CFA_def_cfa, RSP, 8, 0x3f) } },
};

TEST_EACH(bad_cies)
{
	cfi.cie = c->cie;
	cfi.cie.addr_size = c->cie.addr_size ?: 8;
	cfi_add_cie(&cfi);
	check_dropped(cfi_add_fde(&cfi, CODE, 16, NO_OPS), c->error);
}

TEST(cie_pointer_at_an_fde)
{
	cfi_add_cie(&cfi);
	cfi.cie_offset = cfi.out.size;
	check_dropped(cfi_add_fde(&cfi, CODE, 16, NO_OPS), DWU_ERR_CIE_POINTER);
}

TEST(cie_pointer_outside_the_section)
{
	cfi.cie_offset = -100;
	check_dropped(cfi_add_fde(&cfi, CODE, 16, NO_OPS), DWU_ERR_CIE_POINTER);
}

TEST(range_that_wraps)
{
	cfi_add_cie(&cfi);
	check_dropped(cfi_add_fde(&cfi, CODE, -1, NO_OPS), DWU_ERR_LOCATION);
}

TEST(fde_outside_code)
{
	cfi_add_cie(&cfi);
	check_dropped(cfi_add_fde(&cfi, CODE - 1, 16, NO_OPS), DWU_ERR_OUTSIDE);
}

TEST(fde_leaves_its_span)
{
	cfi_add_cie(&cfi);
	check_dropped(cfi_add_fde(&cfi, CODE, CODE_SIZE + 1, NO_OPS),
		      DWU_ERR_OUTSIDE);
}

TEST(fde_cut_short)
{
	for (size_t length = 1; length < 13; length++) {
		size_t offset;

		cfi.out.size = 0;
		cfi_add_cie(&cfi);
		offset = cfi_add_fde(&cfi, CODE, 16, NO_OPS);
		patch_number(&cfi.out, offset, length, 4);
		cfi.out.size = offset + 4 + length;
		check_dropped(offset, DWU_ERR_TRUNCATED);
	}
}

TEST(cie_cut_short)
{
	for (size_t length = 5; length < 13; length++) {
		cfi.out.size = 0;
		cfi_add_cie(&cfi);
		patch_number(&cfi.out, 0, length, 4);
		cfi.out.size = 4 + length;
		check_dropped(cfi_add_fde(&cfi, CODE, 16, NO_OPS),
			      DWU_ERR_TRUNCATED);
	}
}

TEST(section_cut_short)
{
	size_t offset;

	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 16, NO_OPS);
	offset = cfi_add_fde(&cfi, CODE + 16, 16, NO_OPS);
	while (--cfi.out.size > offset) {
		compile();
		assert_error(table->first_error, DWU_ERR_LENGTH);
		assert_int_equal(table->first_error_offset, offset);
		assert_rule(CODE, ENTRY_RULE);
	}
}

TEST(faults_have_distinct_names)
{
	for (int i = 0; i < DWU_NR_ERRORS; i++) {
		assert_true(strlen(dwu_error_text(i)) > 0);
		for (int j = 0; j < i; j++)
			assert_string_not_equal(dwu_error_name(i),
						dwu_error_name(j));
	}
}
