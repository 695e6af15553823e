// SPDX-License-Identifier: GPL-2.0
#include "ustack/functions.h"

#include "unit.h"

#define NR_SLOTS (DWU_FUNCTION_SETS * DWU_FUNCTION_WAYS)

static struct dwu_functions table;

/* Spread like hashes, and different for each @user and @number. */
static u64 mark_of(u32 user, u32 number)
{
	u64 mixed = ((u64)user << 32 | number) * 0x9e3779b97f4a7c15;

	return DWUNWIND_MARK_FUNCTION |
	       ((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9) >> 16;
}

static void add(u32 user, u32 first, u32 count)
{
	for (u32 number = first; number < first + count; number++)
		dwu_functions_add(&table, mark_of(user, number), user,
				  ++jiffies,
				  &(struct dwunwind_function_text){
					  number, .name = { user } });
}

/* Returns how many of the names are there. None of them is another's. */
static u32 count_kept(u32 user, u32 first, u32 count)
{
	struct dwunwind_function_text text;
	u32 kept = 0;

	for (u32 number = first; number < first + count; number++) {
		if (!dwu_functions_get(&table, mark_of(user, number), &text))
			continue;
		assert_int_equal(text.first_line, number);
		assert_int_equal(text.name[0], user);
		kept++;
	}
	return kept;
}

static int clear(void **state)
{
	memset(&table, 0, sizeof(table));
	return 0;
}

static void an_empty_way_is_no_name(void **state)
{
	struct dwunwind_function_text text;

	assert_false(dwu_functions_get(&table, 0, &text));
	assert_int_equal(count_kept(0, 0, 100), 0);
}

static void new_names_replace_old_ones(void **state)
{
	add(1000, 0, 10 * NR_SLOTS);
	assert_int_equal(count_kept(1000, 0, 10 * NR_SLOTS), NR_SLOTS);
	assert_int_equal(count_kept(1000, 10 * NR_SLOTS - 4000, 4000), 4000);
}

static void a_flood_takes_little_from_another_user(void **state)
{
	add(0, 0, 2000);
	add(1000, 0, 10 * NR_SLOTS);
	assert_in_range(count_kept(0, 0, 2000), 1995, 2000);
}

static void a_flood_keeps_no_user_out(void **state)
{
	add(1000, 0, 10 * NR_SLOTS);
	add(1001, 0, 2000);
	add(1000, 10 * NR_SLOTS, NR_SLOTS);
	assert_in_range(count_kept(1001, 0, 2000), 1995, 2000);
}

int test_functions(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(an_empty_way_is_no_name, clear),
		cmocka_unit_test_setup(new_names_replace_old_ones, clear),
		cmocka_unit_test_setup(a_flood_takes_little_from_another_user,
				       clear),
		cmocka_unit_test_setup(a_flood_keeps_no_user_out, clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
