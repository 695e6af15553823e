// SPDX-License-Identifier: GPL-2.0
/* How FDEs make up a table. */
#include "unit.h"

#include "core/walk/cache.h"

#define WIDE OPS(CFA_OFFSET(16))
#define WIDE_RULE "r7+16 ra=c-8"

TEST(sizes)
{
	assert_int_equal(sizeof(struct dwu_cached_rule), 16);
	assert_int_equal(sizeof(struct dwu_rule), 12);
	assert_int_equal(sizeof(struct dwu_save), 8);
	assert_true(offsetof(struct dwu_cache, guards) <= U16_MAX + 1);
}

TEST(empty_section)
{
	compile();
	assert_rule(0, GAP);
	assert_rule(~0UL, GAP);
}

TEST(empty_fde_is_dropped_quietly)
{
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 16, NO_OPS);
	cfi_add_fde(&cfi, CODE + 8, 0, WIDE);
	cfi_add_fde(&cfi, 0, 0, WIDE);
	compile();
	assert_int_equal(table->nr_dropped, 0);
	assert_rule(CODE + 8, ENTRY_RULE);
}

TEST(later_fde_takes_over)
{
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE + 8, 16, WIDE);
	cfi_add_fde(&cfi, CODE, 16, OPS(ADVANCE(12), CFA_OFFSET(99)));
	compile();
	assert_error(table->first_error, DWU_ERR_OVERLAP);
	assert_rule(CODE + 7, ENTRY_RULE);
	assert_rule(CODE + 8, WIDE_RULE);
	assert_rule(CODE + 12, WIDE_RULE);
}

TEST(first_sound_duplicate_wins)
{
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 16, OPS(ADVANCE(1), 0x3f));
	cfi_add_fde(&cfi, CODE, 16, WIDE);
	cfi_add_fde(&cfi, CODE, 32, NO_OPS);
	compile();
	assert_int_equal(table->nr_dropped, 2);
	assert_rule(CODE, WIDE_RULE);
	assert_rule(CODE + 16, GAP);
}

TEST(spans_move_code)
{
	const struct dwu_span spans[] = { { CODE, 16, 100 },
					  { 0x2000, 16, 0 } };
	struct dwu_job job;

	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 16, NO_OPS);
	cfi_add_fde(&cfi, 0x1800, 16, NO_OPS);
	cfi_add_fde(&cfi, 0x2000, 16, WIDE);
	job = cfi_job(&cfi);
	job.spans = spans;
	job.nr_spans = ARRAY_SIZE(spans);
	job.partial = true;
	compile_job(&job);
	assert_int_equal(table->nr_dropped, 0);
	assert_rule(0, WIDE_RULE);
	assert_rule(100, ENTRY_RULE);
	assert_rule(100 + BIT_ULL(32), GAP);
}

TEST(popped_registers_go_without_a_red_zone)
{
	struct dwu_job job;

	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 2,
		    OPS(CFA_OFFSET(16), SAVED(RBP, 2), ADVANCE(1),
			CFA_OFFSET(8)));
	job = cfi_job(&cfi);
	compile_job(&job);
	assert_rule(CODE + 1, "r7+8 r6=c-16 ra=c-8");
	job.no_red_zone = true;
	compile_job(&job);
	assert_rule(CODE, "r7+16 r6=c-16 ra=c-8");
	assert_rule(CODE + 1, ENTRY_RULE);
}

static const struct {
	const char *name;
	struct ops program;
	enum dwu_kind kind;
} kinds[] = {
	{ "plain_from_sp", OPS(CFA_OFFSET(24), SAVED(RBP, 2), SAVED(RBX, 3)) },
	{ "plain_from_fp", OPS(DW_CFA_def_cfa, RBP, 16, SAVED(RBP, 2)) },
	{ "plain_with_an_odd_register", OPS(DW_CFA_expression, RBX, 0) },
	{ "plain_with_sp_as_cfa", OPS(DW_CFA_val_offset, RSP, 0) },
	{ "frame_over_64k", OPS(DW_CFA_def_cfa_offset, 0x80, 0x80, 4),
	  DWU_RULE_GENERAL },
	{ "cfa_in_rbx", OPS(DW_CFA_def_cfa_register, RBX), DWU_RULE_GENERAL },
	{ "ra_below_sp", OPS(CFA_OFFSET(0)), DWU_RULE_GENERAL },
	{ "ra_at_the_cfa", OPS(SAVED(RIP, 0)), DWU_RULE_GENERAL },
	{ "sp_has_a_rule", OPS(SAVED(RSP, 1)), DWU_RULE_GENERAL },
	{ "fp_in_a_register", OPS(DW_CFA_register, RBP, RBX),
	  DWU_RULE_GENERAL },
	{ "outermost", OPS(DW_CFA_undefined, RIP), DWU_RULE_OUTERMOST },
};

TEST_EACH(kinds)
{
	struct dwu_cached_rule entry;

	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 1, c->program);
	compile();
	assert_int_equal(dwu_table_lookup(table, CODE)->kind, c->kind);
	dwu_cached_set(&entry, dwu_table_lookup(table, CODE));
	assert_int_equal(dwu_cached_kind(&entry), c->kind);
}

TEST(equal_expressions_are_stored_once)
{
	cfi_add_cie(&cfi);
	for (int i = 0; i < 100; i++)
		cfi_add_fde(&cfi, CODE + 2 * i, 1,
			    OPS(DW_CFA_def_cfa_expression,
				BLOCK(DW_OP_breg7, 8)));
	compile();
	assert_ptr_equal(dwu_table_lookup(table, CODE),
			 dwu_table_lookup(table, CODE + 198));
}

/* A new rule at each byte takes every kind of slot, and fills whole pages. */
TEST(densest_code)
{
	const unsigned int count = 3 << (DWU_CHUNK_SHIFT + DWU_PAGE_SHIFT);
	struct bytes program = {};

	for (unsigned int i = 0; i < count; i++) {
		put_ops(&program, OPS(DW_CFA_def_cfa_offset));
		put_uleb(&program, i);
		put_ops(&program, OPS(ADVANCE(1)));
	}
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, count, as_ops(&program));
	bytes_deinit(&program);
	compile();
	for (unsigned int i = 0; i < count; i++)
		assert_int_equal(dwu_table_lookup(table, CODE + i)->cfa_offset,
				 i);
}

TEST(each_allocation_fails)
{
	struct dwu_job job;

	/* Enough of everything that each array has to grow. */
	cfi_add_cie(&cfi);
	for (int i = 0; i < 600; i++) {
		struct bytes program = {};

		put_ops(&program, OPS(DW_CFA_expression, RBX,
				      BLOCK(DW_OP_const2u, i & 0xff, i >> 8)));
		for (int j = 0; j < 20; j++)
			put_ops(&program, OPS(ADVANCE(1), CFA_OFFSET(j % 2)));
		cfi_add_fde(&cfi, CODE + 32 * (i ^ 1), 30, as_ops(&program));
		bytes_deinit(&program);
	}
	job = cfi_job(&cfi);
	assert_error(dwu_compile(&job, &table), DWU_OK);
	assert_true(allocations.count > 20);

	for (unsigned int nth = allocations.count; nth; nth--) {
		struct dwu_table *none = NULL;

		allocations = (struct allocations){ .failing = nth };
		assert_error(dwu_compile(&job, &none), DWU_ERR_MEMORY);
		assert_null(none);
	}
}

static bool stop(void *ctx)
{
	return false;
}

TEST(cancelled)
{
	struct dwu_job job;

	cfi_add_cie(&cfi);
	for (int i = 0; i < 5000; i++)
		cfi_add_fde(&cfi, CODE + i, 1, NO_OPS);
	job = cfi_job(&cfi);
	job.keep_going = stop;
	assert_error(dwu_compile(&job, &table), DWU_ERR_CANCELLED);
}

static void spoil_first_fde(void *ctx, const struct dwu_fde *fde,
			    enum dwu_error error)
{
	patch_number(&cfi.out, *(size_t *)ctx, 1, 4);
}

TEST(section_changes_between_the_passes)
{
	struct dwu_job job;
	size_t first;

	cfi_add_cie(&cfi);
	first = cfi_add_fde(&cfi, CODE, 1, NO_OPS);
	cfi_add_fde(&cfi, CODE - 1, 1, NO_OPS);
	job = cfi_job(&cfi);
	job.report = spoil_first_fde;
	job.ctx = &first;
	assert_error(dwu_compile(&job, &table), DWU_ERR_READ);
}
