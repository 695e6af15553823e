// SPDX-License-Identifier: GPL-2.0
/* Which table goes when the budget is full, and who waits after a refusal. */
#include "unit.h"
#include "ustack/budget.h"

#define IN_USE (-1)

static struct table {
	struct dwu_charge charge;
	struct dwu_account spare;
	long age;
} tables[8];
static unsigned int nr_tables;
static struct dwu_budget budget;

static long age(const struct dwu_charge *charge)
{
	return container_of(charge, struct table, charge)->age;
}

static int set_up(void **state)
{
	budget = (struct dwu_budget){
		.charges = { &budget.charges, &budget.charges },
		.accounts = { &budget.accounts, &budget.accounts },
		.age = age,
	};
	nr_tables = 0;
	return 0;
}

static struct dwu_charge *add(u32 user, size_t bytes, long age)
{
	struct table *table = &tables[nr_tables++];

	*table = (struct table){ .charge.bytes = bytes, .age = age };
	dwu_budget_add(&budget, &table->charge, user, &table->spare);
	return &table->charge;
}

static void evict(size_t rival, struct dwu_charge *expected)
{
	assert_ptr_equal(dwu_budget_victim(&budget, rival), expected);
	if (expected)
		dwu_budget_remove(&budget, expected);
}

static void unused_tables_go_first_the_oldest_first(void **state)
{
	struct dwu_charge *used = add(1, 900, IN_USE), *young = add(2, 10, 0);
	struct dwu_charge *old = add(1, 20, 50);

	assert_int_equal(dwu_budget_unused(&budget), 30);
	evict(SIZE_MAX, old);
	evict(0, young);
	evict(SIZE_MAX, NULL);
	evict(0, used);
	assert_int_equal(budget.used, 0);
}

static void the_heaviest_user_gives_way_to_a_lighter_one(void **state)
{
	struct dwu_charge *other = add(1, 500, IN_USE), *large;

	add(2, 200, IN_USE);
	large = add(2, 300, IN_USE);
	add(2, 100, IN_USE);
	evict(600, NULL);
	evict(599, large);
	evict(400, other);
	evict(300, NULL);
}

static void an_account_lasts_as_long_as_its_tables(void **state)
{
	struct dwu_charge *first = add(1, 5, 0), *second = add(1, 7, 0);

	assert_int_equal(dwu_budget_share(&budget, 1), 12);
	assert_null(dwu_budget_remove(&budget, first));
	assert_ptr_equal(dwu_budget_remove(&budget, second), &tables[0].spare);
	assert_int_equal(dwu_budget_share(&budget, 1), 0);
}

static void the_wait_doubles_up_to_64_seconds(void **state)
{
	static const int seconds[] = { 1, 2, 4, 8, 16, 32, 64, 64, 64 };
	struct dwu_backoff backoff = {};

	jiffies = -10 * HZ;
	assert_false(dwu_backoff_holds(&backoff, 0));
	for (unsigned int i = 0; i < ARRAY_SIZE(seconds); i++) {
		dwu_backoff_fail(&backoff, 0);
		jiffies += seconds[i] * HZ - 1;
		assert_true(dwu_backoff_holds(&backoff, 0));
		jiffies++;
		assert_false(dwu_backoff_holds(&backoff, 0));
	}
}

static void others_wait_only_once_two_users_have_failed(void **state)
{
	struct dwu_backoff backoff = {};

	dwu_backoff_fail(&backoff, 1);
	dwu_backoff_fail(&backoff, 1);
	assert_false(dwu_backoff_holds(&backoff, 2));
	dwu_backoff_fail(&backoff, 2);
	assert_true(dwu_backoff_holds(&backoff, 3));
	dwu_backoff_reset(&backoff);
	assert_false(dwu_backoff_holds(&backoff, 2));
}

#define TEST(name) cmocka_unit_test_setup(name, set_up)

int test_budget(void)
{
	const struct CMUnitTest tests[] = {
		TEST(unused_tables_go_first_the_oldest_first),
		TEST(the_heaviest_user_gives_way_to_a_lighter_one),
		TEST(an_account_lasts_as_long_as_its_tables),
		TEST(the_wait_doubles_up_to_64_seconds),
		TEST(others_wait_only_once_two_users_have_failed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
