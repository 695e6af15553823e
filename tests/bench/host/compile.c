// SPDX-License-Identifier: GPL-2.0
/* One compile in a new process, so that its page faults count. */
#include <malloc.h>

#include "bench.h"
#include "support/encode.h"

#define ROWS_PER_FUNCTION 10
#define FUNCTION_SIZE 256

static ssize_t in_use, peak;

void *__real_malloc(size_t size);
void __real_free(void *block);

void *__wrap_malloc(size_t size)
{
	void *block = __real_malloc(size);

	in_use += malloc_usable_size(block);
	peak = max(peak, in_use);
	return block;
}

void __wrap_free(void *block)
{
	in_use -= malloc_usable_size(block);
	__real_free(block);
}

static u64 begin(void)
{
	in_use = 0;
	peak = 0;
	return now_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int report(const struct dwu_table *table, u64 start)
{
	u64 ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - start;

	if (!table)
		errx(1, "no table");
	printf("{\"ns\": %llu, \"rows\": %u, \"bytes\": %zu, \"peak\": %zd}\n",
	       ns, table->nr_rows, table->bytes, peak);
	return 0;
}

int bench_compile(char **args)
{
	u64 start = begin();

	return report(compile_path(args[0]), start);
}

/* Three pushes, a frame of one of 500 sizes, and an epilogue in mid-function. */
static void add_function(struct cfi *cfi, u64 start, unsigned int frame)
{
	struct bytes program = {};

	put_ops(&program,
		OPS(ADVANCE(2), CFA_OFFSET(16), SAVED(R12, 2), ADVANCE(1),
		    CFA_OFFSET(24), SAVED(RBP, 3), ADVANCE(1), CFA_OFFSET(32),
		    SAVED(RBX, 4), ADVANCE(4), DW_CFA_def_cfa_offset));
	put_uleb(&program, 48 + frame % 500 * 16);
	put_ops(&program, OPS(DW_CFA_advance_loc1, 150, DW_CFA_remember_state,
			      CFA_OFFSET(32), ADVANCE(1), CFA_OFFSET(24),
			      ADVANCE(1), CFA_OFFSET(16), ADVANCE(2),
			      CFA_OFFSET(8), ADVANCE(1), DW_CFA_restore_state));
	cfi_add_fde(cfi, start, FUNCTION_SIZE - 8, as_ops(&program));
	bytes_deinit(&program);
}

int bench_synthetic(char **args)
{
	u64 count = strtoul(args[0], NULL, 10) / ROWS_PER_FUNCTION, start;
	struct dwu_table *table = NULL;
	struct dwu_job job;
	struct cfi cfi;

	/* A linker sorts code into a few kinds, and leaves its FDEs as they were. */
	cfi_init(&cfi, &dwu_abi_x86);
	cfi_add_cie(&cfi);
	for (u64 i = 0; i < count; i++)
		add_function(&cfi,
			     CODE + (i % 4 * (count / 4 + 1) + i / 4) *
					     FUNCTION_SIZE,
			     i);
	job = cfi_job(&cfi);
	start = begin();
	dwu_compile(&job, &table);
	return report(table, start);
}
