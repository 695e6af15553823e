// SPDX-License-Identifier: GPL-2.0
/* Load requests. */
#include "unit.h"

#include "support/target.h"

static struct dwunwind_span spans[2];
static struct dwunwind_range ranges[2];
static struct dwu_request request;
static struct dwu_target target;
static struct dwu_placed placed;

/* Two sections, which run in the other order, and init text that has gone. */
static void prepare(struct ops program)
{
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 32, program);
	cfi_add_fde(&cfi, CODE + 32, 32, program);
	cfi_add_fde(&cfi, CODE + 64, 32, program);
	spans[0] = (struct dwunwind_span){ CODE, 32, CODE + 8, "c" };
	spans[1] = (struct dwunwind_span){ CODE + 32, 32, CODE + 32, "b" };
	ranges[0] = (struct dwunwind_range){ CODE + 4, CODE + 6 };
	ranges[1] = (struct dwunwind_range){ CODE + 30, CODE + 33 };
	target = test_target;
	request = (struct dwu_request){
		.head = { .cfi_size = cfi.out.size,
			  .cfi_addr = CFI_ADDR,
			  .nr_spans = ARRAY_SIZE(spans),
			  .nr_distrusted = ARRAY_SIZE(ranges) },
		.cfi = cfi.out.data,
		.spans = spans,
		.distrusted = ranges,
	};
}

static const char *load(void)
{
	return dwu_request_check(&request.head) ?:
		       dwu_request_compile(&request, &target, &placed);
}

static void assert_refused(const char *words)
{
	const char *error = load();

	assert_non_null(error);
	if (!strstr(error, words))
		fail_msg("\"%s\" does not say \"%s\"", error, words);
}

TEST(placed_and_vetted)
{
	const unsigned long first = TARGET_STEP - 8;

	prepare(NO_OPS);
	assert_null(load());
	table = placed.table;
	assert_int_equal(placed.start, TARGET_TEXT + TARGET_STEP);
	assert_int_equal(placed.end, placed.start + first + 32);
	assert_int_equal(table->nr_dropped, 0);
	for (int i = 0; i < 32; i++) {
		bool distrusted = i == 4 || i == 5 || i >= 30;

		assert_rule(first + i, distrusted ? GAP : ENTRY_RULE);
		assert_rule(i, i ? ENTRY_RULE : GAP);
	}
	assert_rule(32, GAP);
}

#define FILL(array) memset(array, 'a', sizeof(array))

TEST(unknown_flag)
{
	prepare(NO_OPS);
	request.head.flags = 2;
	assert_refused("flags");
}

TEST(endless_module_name)
{
	prepare(NO_OPS);
	FILL(request.head.module);
	assert_refused("module name");
}

TEST(long_build_id)
{
	prepare(NO_OPS);
	request.head.build_id_size = 65;
	assert_refused("build ID");
}

TEST(no_cfi)
{
	prepare(NO_OPS);
	request.head.cfi_size = 0;
	assert_refused("no call frame");
}

TEST(too_much_cfi)
{
	prepare(NO_OPS);
	request.head.cfi_size = DWU_MAX_SECTION_BYTES + 1;
	assert_refused("128 MiB");
}

TEST(no_spans)
{
	prepare(NO_OPS);
	request.head.nr_spans = 0;
	assert_refused("no resident code");
}

TEST(too_many_spans)
{
	prepare(NO_OPS);
	request.head.nr_spans = DWU_MAX_SPANS + 1;
	assert_refused("16384");
}

TEST(too_many_ranges)
{
	prepare(NO_OPS);
	request.head.nr_distrusted = DWU_MAX_DISTRUSTED + 1;
	assert_refused("1048576");
}

TEST(ranges_overlap)
{
	prepare(NO_OPS);
	ranges[1].start = CODE + 5;
	assert_refused("ranges are not sorted");
}

TEST(empty_range)
{
	prepare(NO_OPS);
	ranges[0].end = ranges[0].start;
	assert_refused("ranges are not sorted");
}

TEST(spans_overlap)
{
	prepare(NO_OPS);
	spans[1].addr--;
	assert_refused("code are not sorted");
}

TEST(span_wraps)
{
	prepare(NO_OPS);
	spans[1].addr = -8;
	assert_refused("code are not sorted");
}

TEST(span_too_large)
{
	prepare(NO_OPS);
	spans[1].size = DWU_MAX_CODE_BYTES + 1;
	assert_refused("2 GiB");
}

TEST(endless_anchor)
{
	prepare(NO_OPS);
	FILL(spans[0].anchor);
	assert_refused("symbol name");
}

TEST(unknown_anchor)
{
	prepare(NO_OPS);
	spans[1].anchor[0] = '?';
	assert_refused("not in the running code");
}

TEST(span_outside_text)
{
	prepare(NO_OPS);
	spans[1].size = TARGET_SIZE;
	assert_refused("outside the running");
}

TEST(nothing_but_garbage)
{
	prepare(OPS(0x3f));
	assert_refused(dwu_error_text(DWU_ERR_OPCODE));
	assert_error(placed.error, DWU_ERR_OPCODE);
}

static bool stop(void *ctx)
{
	return false;
}

/* One row can be cut into any number of pieces, and that must not hog a CPU. */
TEST(cancelled_within_a_row)
{
	static struct dwunwind_range many[10000];

	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, 2 * CODE, 2 * ARRAY_SIZE(many), NO_OPS);
	prepare(NO_OPS);
	spans[1].size = 10 * TARGET_STEP;
	for (size_t i = 0; i < ARRAY_SIZE(many); i++) {
		many[i].start = 2 * (CODE + i);
		many[i].end = many[i].start + 1;
	}
	request.distrusted = many;
	request.head.nr_distrusted = ARRAY_SIZE(many);
	target.keep_going = stop;
	assert_refused(dwu_error_text(DWU_ERR_CANCELLED));
}

TEST(each_allocation_fails)
{
	prepare(NO_OPS);
	assert_null(load());
	table = placed.table;
	for (unsigned int nth = allocations.count; nth; nth--) {
		allocations = (struct allocations){ .failing = nth };
		assert_refused("out of memory");
		assert_error(placed.error, DWU_ERR_MEMORY);
	}
}
