/* SPDX-License-Identifier: GPL-2.0 */
/* Unit tests of the portable core, on cmocka. */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "support/encode.h"

void add_test(const char *file, const char *name, CMUnitTestFunction run,
	      const void *state);

#define TEST(name)                                                 \
	static void test_##name(void **state);                     \
	static void __attribute__((constructor)) add_##name(void)  \
	{                                                          \
		add_test(__FILE_NAME__, #name, test_##name, NULL); \
	}                                                          \
	static void test_##name(void **state)

/* One test for each element of @cases, which has a name and is passed as c. */
#define TEST_EACH(cases)                                                     \
	static void check_##cases(const typeof(*cases) *c);                  \
	static void test_##cases(void **state)                               \
	{                                                                    \
		check_##cases(*state);                                       \
	}                                                                    \
	static void __attribute__((constructor)) add_##cases(void)           \
	{                                                                    \
		for (size_t i = 0; i < ARRAY_SIZE(cases); i++)               \
			add_test(__FILE_NAME__, cases[i].name, test_##cases, \
				 &cases[i]);                                 \
	}                                                                    \
	static void check_##cases(const typeof(*cases) *c)

#define assert_error(got, want) \
	assert_string_equal(dwu_error_name(got), dwu_error_name(want))

/* The section that a test writes, and its table. Both go when the test ends. */
extern struct cfi cfi;
extern struct dwu_table *table;

/* Compiles, and holds the table against the plain interpretation. */
void compile_job(const struct dwu_job *job);
void compile(void);

/*
 * Describes the rule at @offset in the table, as in "r7+16 r6=c-16 ra=c-8":
 * c is the word at that distance from the CFA and v the address itself, u is
 * undefined, s the same, and [..] and {..} the same pair for an expression.
 */
const char *rule_at(unsigned long offset);
#define assert_rule(offset, text) assert_string_equal(rule_at(offset), text)
#define ENTRY_RULE "r7+8 ra=c-8"
#define GAP "gap"

/* What the core has asked of malloc(). @failing is counted from 1. */
extern struct allocations {
	unsigned int count;
	unsigned int failing;
	size_t bytes;
} allocations;

#endif /* UNIT_H */
