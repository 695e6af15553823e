// SPDX-License-Identifier: GPL-2.0
/* Each limit of the compiler: what is just within it, and what is not. */
#include "unit.h"

static void assert_names(enum dwu_error error, unsigned int limit)
{
	char number[16];

	snprintf(number, sizeof(number), " %u", limit);
	assert_non_null(strstr(dwu_error_text(error), number));
}

static void assert_refused(enum dwu_error error, unsigned int limit)
{
	struct dwu_job job = cfi_job(&cfi);

	dwu_table_free(table);
	table = NULL;
	assert_error(dwu_compile(&job, &table), error);
	assert_names(error, limit);
}

/* The FDE at CODE was just within the limit, and the next just over. */
static void assert_second_dropped(enum dwu_error error, unsigned int limit)
{
	compile();
	assert_string_not_equal(rule_at(CODE), GAP);
	assert_rule(CODE + 1, GAP);
	assert_error(table->first_error, error);
	assert_names(error, limit);
}

static struct bytes program;

static struct ops repeat(struct ops ops, size_t count)
{
	program.size = 0;
	while (count--)
		put_ops(&program, ops);
	return as_ops(&program);
}

static void put_cfa_expression(size_t size, u32 tag)
{
	put_ops(&program, OPS(DW_CFA_def_cfa_expression));
	put_uleb(&program, size);
	put_number(&program, tag, 4);
	put_fill(&program, DW_OP_nop, size - 4);
}

/* There is nothing there to read, so these two are refused at once. */
TEST(section_size)
{
	struct dwu_job job = cfi_job(&cfi);

	job.section.size = DWU_MAX_SECTION_BYTES + 1;
	assert_error(dwu_compile(&job, &table), DWU_ERR_SECTION_SIZE);
	assert_names(DWU_ERR_SECTION_SIZE, DWU_MAX_SECTION_BYTES >> 20);
	assert_int_equal(allocations.count, 0);
}

TEST(code_size)
{
	cfi.span.offset = DWU_MAX_CODE_BYTES - CODE_SIZE + 1;
	assert_refused(DWU_ERR_CODE_SIZE, DWU_MAX_CODE_BYTES >> 30);
	assert_int_equal(allocations.count, 0);

	cfi.span.offset--;
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE + CODE_SIZE - 1, 1, NO_OPS);
	compile();
	assert_rule(DWU_MAX_CODE_BYTES - 1, ENTRY_RULE);
}

TEST(cie_size)
{
	const size_t fields = 9;

	repeat(cfi.cie.program, 1);
	for (int over = 0; over < 2; over++) {
		put_fill(&program, DW_CFA_nop,
			 DWU_MAX_CIE_BYTES + over - fields - program.size);
		cfi.cie.program = as_ops(&program);
		cfi_add_cie(&cfi);
		cfi_add_fde(&cfi, CODE + over, 1, NO_OPS);
	}
	assert_second_dropped(DWU_ERR_CIE_SIZE, DWU_MAX_CIE_BYTES);
}

TEST(expression_size)
{
	cfi_add_cie(&cfi);
	for (int over = 0; over < 2; over++) {
		program.size = 0;
		put_cfa_expression(DWU_MAX_EXPR_BYTES + over, 0);
		cfi_add_fde(&cfi, CODE + over, 1, as_ops(&program));
	}
	assert_second_dropped(DWU_ERR_EXPR_SIZE, DWU_MAX_EXPR_BYTES);
}

TEST(state_depth)
{
	cfi_add_cie(&cfi);
	for (int over = 0; over < 2; over++)
		cfi_add_fde(&cfi, CODE + over, 1,
			    repeat(OPS(DW_CFA_remember_state),
				   DWU_MAX_STATE_DEPTH + over));
	assert_second_dropped(DWU_ERR_STATE_DEPTH, DWU_MAX_STATE_DEPTH);
}

TEST(rows)
{
	repeat(OPS(CFA_OFFSET(8), ADVANCE(1), CFA_OFFSET(16), ADVANCE(1)),
	       1 << 15);
	cfi_add_cie(&cfi);
	for (u32 rows = 0; rows < DWU_MAX_ROWS; rows += 1 << 16)
		cfi_add_fde(&cfi, CODE + rows, 1 << 16, as_ops(&program));
	assert_refused(DWU_ERR_ROWS, DWU_MAX_ROWS);
}

TEST(rules)
{
	/* The gap is a rule too. */
	program.size = 0;
	for (u32 i = 1; i < DWU_MAX_RULES; i++) {
		put_ops(&program, OPS(DW_CFA_def_cfa_offset));
		put_uleb(&program, i);
		put_ops(&program, OPS(ADVANCE(1)));
	}
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE + 1, DWU_MAX_RULES - 1, as_ops(&program));
	compile();
	cfi_add_fde(&cfi, CODE, 1, OPS(CFA_OFFSET(0)));
	assert_refused(DWU_ERR_RULES, DWU_MAX_RULES);
}

TEST(expressions_of_a_table)
{
	cfi_add_cie(&cfi);
	for (u32 i = 0; i <= DWU_MAX_TABLE_EXPR_BYTES / 1024; i++) {
		if (i == DWU_MAX_TABLE_EXPR_BYTES / 1024)
			compile();
		program.size = 0;
		put_cfa_expression(1024 - sizeof(u16), i);
		cfi_add_fde(&cfi, CODE + i, 1, as_ops(&program));
	}
	assert_refused(DWU_ERR_RULES, DWU_MAX_TABLE_EXPR_BYTES >> 20);
}

/* Each row costs a byte of CFI, and a look at the whole expression. */
TEST(work_on_expressions)
{
	program.size = 0;
	put_cfa_expression(DWU_MAX_EXPR_BYTES, 0);
	put_fill(&program, ADVANCE(1), 100000);
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 100000, as_ops(&program));
	assert_refused(DWU_ERR_WORK, 32);
}

#define COPY_STATE OPS(DW_CFA_remember_state, DW_CFA_restore_state)

/* Small FDEs take turns at two costly CIEs, which are run anew each time. */
TEST(work_on_cies)
{
	size_t cies[2];

	repeat(COPY_STATE, 200);
	put_ops(&program, cfi.cie.program);
	cfi.cie.program = as_ops(&program);
	cies[0] = cfi_add_cie(&cfi);
	cies[1] = cfi_add_cie(&cfi);
	for (int i = 0; i < 10000; i++) {
		cfi.cie_offset = cies[i % 2];
		cfi_add_fde(&cfi, CODE + i, 1, NO_OPS);
	}
	assert_refused(DWU_ERR_WORK, 32);
}

/* The compiler can give up the CPU only between rows. */
TEST(work_on_one_row)
{
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 1, repeat(COPY_STATE, DWU_MAX_ROW_OPS / 2));
	compile();
	put_ops(&program, OPS(DW_CFA_remember_state));
	cfi_add_fde(&cfi, CODE + 1, 1, as_ops(&program));
	assert_refused(DWU_ERR_WORK, DWU_MAX_ROW_OPS);
}

TEST(work_past_the_last_row)
{
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 1,
		    repeat(OPS(ADVANCE(1), DW_CFA_GNU_window_save), 10000));
	assert_refused(DWU_ERR_WORK, DWU_MAX_ROW_OPS);
}

static size_t memory_for(unsigned int nr_fdes)
{
	struct dwu_job job;

	cfi.out.size = 0;
	cfi_add_cie(&cfi);
	for (unsigned int i = 0; i < nr_fdes; i++)
		cfi_add_fde(&cfi, CODE + 64 * i, 60,
			    OPS(ADVANCE(1), CFA_OFFSET(16), ADVANCE(50),
				CFA_OFFSET(8)));
	job = cfi_job(&cfi);
	allocations.bytes = 0;
	compile_job(&job);
	return allocations.bytes;
}

TEST(memory_grows_linearly)
{
	assert_true(memory_for(50000) <= 11 * memory_for(5000));
}
