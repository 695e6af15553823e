// SPDX-License-Identifier: GPL-2.0
/* A module that walks its own frames as it comes, stays and goes. */
#include <linux/module.h>

#include "trace.h"

static struct trace arrival, stay;

static noinline void take(struct trace *trace)
{
	dwunwind_test_take(trace, NULL);
	barrier();
}

/* Frames 2 and 3 are found by the CFI of take() and of its caller. */
static void expect_own_cfi(struct kunit *test, const struct trace *trace)
{
	KUNIT_EXPECT_EQ(test, trace->frames[2].source, DWUNWIND_DWARF);
	KUNIT_EXPECT_EQ(test, trace->frames[3].source, DWUNWIND_DWARF);
	dwunwind_test_expect_whole(test, trace);
}

static void init_function(struct kunit *test)
{
	expect_own_cfi(test, &arrival);
}

static void while_loaded(struct kunit *test)
{
	take(&stay);
	expect_own_cfi(test, &stay);
	KUNIT_EXPECT_EQ(test, stay.frames[3].pc, _RET_IP_);
}

static void exit_function(struct kunit *test)
{
	if (!dwunwind_test_farewell.taken)
		kunit_skip(test, "this is the first load");
	expect_own_cfi(test, &dwunwind_test_farewell);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(init_function),
	KUNIT_CASE(while_loaded),
	KUNIT_CASE(exit_function),
	{},
};

static struct kunit_suite suite = {
	.name = "dwunwind_visitor",
	.test_cases = cases,
};

kunit_test_suite(suite);

static int __init visitor_init(void)
{
	take(&arrival);
	return 0;
}
module_init(visitor_init);

static void __exit visitor_exit(void)
{
	take(&dwunwind_test_farewell);
	/* No tail call. */
	barrier();
}
module_exit(visitor_exit);

MODULE_DESCRIPTION("KUnit tests for dwunwind's handling of modules");
MODULE_LICENSE("GPL");
