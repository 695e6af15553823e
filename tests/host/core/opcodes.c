// SPDX-License-Identifier: GPL-2.0
/* Each call frame instruction, and each way in which one can be wrong. */
#include "unit.h"

#define CFA_NEGATE_RA_STATE_WITH_PC 0x2c
#define ULEB_2_TO_THE_32 LIST(0x80, 0x80, 0x80, 0x80, 0x10)

static const struct {
	const char *name;
	struct ops program;
	const char *rule;
} rules[] = {
	{ "nop", OPS(DW_CFA_nop), ENTRY_RULE },
	{ "offset", OPS(SAVED(RBX, 2)), "r7+8 r3=c-16 ra=c-8" },
	{ "offset_extended", OPS(DW_CFA_offset_extended, R12, 0x80, 1),
	  "r7+8 r12=c-1024 ra=c-8" },
	{ "offset_extended_sf", OPS(DW_CFA_offset_extended_sf, RBX, SLEB(-3)),
	  "r7+8 r3=c+24 ra=c-8" },
	{ "negative_offset_extended",
	  OPS(DW_CFA_GNU_negative_offset_extended, RBX, 2),
	  "r7+8 r3=c+16 ra=c-8" },
	{ "val_offset", OPS(DW_CFA_val_offset, RBX, 65),
	  "r7+8 r3=v-520 ra=c-8" },
	{ "val_offset_sf", OPS(DW_CFA_val_offset_sf, RBX, SLEB(-1)),
	  "r7+8 r3=v+8 ra=c-8" },
	{ "undefined", OPS(DW_CFA_undefined, RIP), "r7+8 ra=u" },
	{ "same_value", OPS(DW_CFA_same_value, RBP), "r7+8 r6=s ra=c-8" },
	{ "register", OPS(DW_CFA_register, RIP, RDI), "r7+8 ra=r5" },
	{ "register_is_not_cut_short",
	  OPS(DW_CFA_register, RIP, ULEB_2_TO_THE_32), "r7+8 ra=r65535" },
	{ "expression", OPS(DW_CFA_expression, RBP, BLOCK(DW_OP_breg6, 0)),
	  "r7+8 r6=[7600] ra=c-8" },
	{ "val_expression", OPS(DW_CFA_val_expression, RBP, BLOCK(DW_OP_lit1)),
	  "r7+8 r6={31} ra=c-8" },
	{ "empty_expression", OPS(DW_CFA_val_expression, RBP, 0),
	  "r7+8 r6={} ra=c-8" },
	{ "restore_to_nothing", OPS(SAVED(RBX, 2), DW_CFA_restore | RBX),
	  ENTRY_RULE },
	{ "restore_to_the_cie", OPS(SAVED(RIP, 2), DW_CFA_restore | RIP),
	  ENTRY_RULE },
	{ "restore_extended", OPS(SAVED(RIP, 2), DW_CFA_restore_extended, RIP),
	  ENTRY_RULE },
	{ "def_cfa", OPS(DW_CFA_def_cfa, RBP, 16), "r6+16 ra=c-8" },
	{ "def_cfa_sf", OPS(DW_CFA_def_cfa_sf, RBP, 2), "r6-16 ra=c-8" },
	{ "def_cfa_register", OPS(DW_CFA_def_cfa_register, R13),
	  "r13+8 ra=c-8" },
	{ "def_cfa_offset", OPS(DW_CFA_def_cfa_offset, 0xe0, 0x82, 0x12),
	  "r7+295264 ra=c-8" },
	{ "def_cfa_offset_sf", OPS(DW_CFA_def_cfa_offset_sf, SLEB(-4)),
	  "r7+32 ra=c-8" },
	{ "def_cfa_expression",
	  OPS(DW_CFA_def_cfa_expression, BLOCK(DW_OP_breg7, 8, DW_OP_deref)),
	  "{770806} ra=c-8" },
	{ "def_cfa_register_after_an_expression",
	  OPS(CFA_OFFSET(56), DW_CFA_def_cfa_expression, BLOCK(DW_OP_lit0),
	      DW_CFA_def_cfa_register, RSP),
	  "r7+56 ra=c-8" },
	{ "nested_states",
	  OPS(CFA_OFFSET(16), SAVED(RBX, 2), DW_CFA_remember_state,
	      DW_CFA_def_cfa, RBP, 24, SAVED(R12, 3), DW_CFA_remember_state,
	      DW_CFA_undefined, RBX, DW_CFA_restore_state,
	      DW_CFA_restore_state),
	  "r7+16 r3=c-16 ra=c-8" },
	{ "args_size", OPS(DW_CFA_GNU_args_size, 0xbf, 0x3f), ENTRY_RULE },
	{ "vector_registers_are_ignored",
	  OPS(SAVED(17, 2), DW_CFA_restore | 63, DW_CFA_undefined,
	      ULEB_2_TO_THE_32),
	  ENTRY_RULE },
};

TEST_EACH(rules)
{
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 1, c->program);
	compile();
	assert_rule(CODE, c->rule);
}

#define STEP CFA_OFFSET(16)

/* Code is aligned to 2 here. */
static const struct {
	const char *name;
	struct ops program;
	u64 distance;
} moves[] = {
	{ "advance_loc", OPS(ADVANCE(63), STEP), 126 },
	{ "advance_loc_by_zero", OPS(ADVANCE(0), ADVANCE(1), STEP), 2 },
	{ "advance_loc1", OPS(DW_CFA_advance_loc1, 0xff, STEP), 0x1fe },
	{ "advance_loc2", OPS(DW_CFA_advance_loc2, 1, 0x80, STEP), 0x10002 },
	{ "advance_loc4", OPS(DW_CFA_advance_loc4, 1, 0, 2, 0, STEP), 0x40002 },
	{ "advance_loc8",
	  OPS(DW_CFA_MIPS_advance_loc8, 3, 0, 0, 0, 0, 0, 0, 0, STEP), 6 },
	{ "set_loc", OPS(DW_CFA_set_loc, 0x35, CODE >> 8, 0, 0, STEP), 0x35 },
	{ "restore_state_keeps_the_location",
	  OPS(DW_CFA_remember_state, ADVANCE(2), DW_CFA_restore_state,
	      ADVANCE(1), STEP),
	  6 },
};

TEST_EACH(moves)
{
	cfi.cie.code_align = 2;
	cfi.cie.encoding = DW_EH_PE_udata4;
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, c->distance + 1, c->program);
	compile();
	assert_rule(CODE + c->distance - 1, ENTRY_RULE);
	assert_rule(CODE + c->distance, "r7+16 ra=c-8");
	assert_rule(CODE + c->distance + 1, GAP);
}

static const struct {
	const char *name;
	struct ops program;
	enum dwu_error error;
} errors[] = {
	{ "unknown_opcode", OPS(0x17), DWU_ERR_OPCODE },
	{ "unknown_vendor_opcode", OPS(0x3f), DWU_ERR_OPCODE },
	{ "arm64_opcode_on_x86", OPS(CFA_NEGATE_RA_STATE_WITH_PC),
	  DWU_ERR_OPCODE },
	{ "fault_past_the_end", OPS(ADVANCE(63), ADVANCE(1), 0x3f),
	  DWU_ERR_OPCODE },
	{ "no_operand", OPS(DW_CFA_def_cfa, RSP), DWU_ERR_TRUNCATED },
	{ "short_operand", OPS(DW_CFA_advance_loc4, 1), DWU_ERR_TRUNCATED },
	{ "endless_number",
	  OPS(DW_CFA_GNU_args_size, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80,
	      ULEB_2_TO_THE_32),
	  DWU_ERR_TRUNCATED },
	{ "short_expression", OPS(DW_CFA_def_cfa_expression, 2, DW_OP_lit0),
	  DWU_ERR_TRUNCATED },
	{ "set_loc_backwards", OPS(DW_CFA_set_loc, 0, 0xc0, 0xff, 0xff),
	  DWU_ERR_LOCATION },
	{ "advance_too_far",
	  OPS(DW_CFA_MIPS_advance_loc8, 0, 0, 0, 0, 1, 0, 0, 0),
	  DWU_ERR_LOCATION },
	{ "offset_too_large", OPS(DW_CFA_def_cfa_offset, ULEB_2_TO_THE_32),
	  DWU_ERR_OFFSET },
	{ "product_too_large",
	  OPS(DW_CFA_offset | RBX, 0x81, 0x80, 0x80, 0x80, 1), DWU_ERR_OFFSET },
	{ "cfa_in_a_vector_register", OPS(DW_CFA_def_cfa_register, 17),
	  DWU_ERR_REGISTER },
	{ "state_underflow", OPS(DW_CFA_restore_state), DWU_ERR_STATE_EMPTY },
};

/* The FDE has made rows and remembered a state by the time that it fails. */
TEST_EACH(errors)
{
	struct bytes program = {};
	size_t offset;

	put_ops(&program, OPS(STEP, SAVED(RBX, 2), ADVANCE(1), ADVANCE(1)));
	if (c->error != DWU_ERR_STATE_EMPTY)
		put_ops(&program, OPS(DW_CFA_remember_state));
	put_ops(&program, c->program);
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 16, NO_OPS);
	offset = cfi_add_fde(&cfi, CODE + 16, 16, as_ops(&program));
	cfi_add_fde(&cfi, CODE + 32, 16, NO_OPS);
	cfi_add_fde(&cfi, CODE + 48, 16, OPS(DW_CFA_restore_state));
	bytes_deinit(&program);
	compile();

	assert_error(table->first_error, c->error);
	assert_int_equal(table->first_error_offset, offset);
	assert_int_equal(table->nr_dropped, 2);
	assert_rule(CODE + 15, ENTRY_RULE);
	assert_rule(CODE + 16, GAP);
	assert_rule(CODE + 32, ENTRY_RULE);
	assert_rule(CODE + 48, GAP);
}

TEST(window_save)
{
	cfi.section.abi = &dwu_abi_sh;
	cfi.cie.addr_size = 4;
	cfi.cie.ra_column = 31;
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 1, OPS(DW_CFA_GNU_window_save));
	compile();
	assert_rule(CODE, "r7+8 r16=c+0 r17=c+4 ra=c+60");
}

static struct dwu_rows *start_rows(struct ops program)
{
	static struct dwu_reader reader;
	static struct dwu_rows rows;
	enum dwu_error error;
	struct dwu_fde fde;

	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 4, program);
	cfi_job(&cfi);
	dwu_reader_init(&reader, &cfi.section);
	assert_true(dwu_reader_next(&reader, &fde, &error) && !error);
	dwu_rows_init(&rows, &cfi.section);
	dwu_rows_start(&rows, &fde);
	return &rows;
}

TEST(negate_ra_state)
{
	struct dwu_rows *rows;

	cfi.section.abi = &dwu_abi_arm64;
	rows = start_rows(OPS(ADVANCE(1), DW_CFA_AARCH64_negate_ra_state,
			      DW_CFA_remember_state, ADVANCE(1),
			      CFA_NEGATE_RA_STATE_WITH_PC, ADVANCE(1),
			      DW_CFA_restore_state));
	for (int i = 0; i < 4; i++) {
		assert_true(dwu_rows_next(rows));
		assert_int_equal(rows->row.ra_signed, i % 2);
		assert_int_equal(rows->row.specified, BIT_ULL(DWU_COLUMN_RA));
	}
}

TEST(oddities_are_no_faults)
{
	struct dwu_rows *rows = start_rows(
		OPS(DW_CFA_def_cfa_expression, 0, STEP, ADVANCE(5), STEP));

	assert_true(dwu_rows_next(rows));
	assert_int_equal(rows->end, CODE + 4);
	assert_false(dwu_rows_next(rows));
	assert_error(rows->error, DWU_OK);
	assert_int_equal(rows->oddities,
			 DWU_ODD_CFA_AFTER_EXPR | DWU_ODD_PAST_END);
}
