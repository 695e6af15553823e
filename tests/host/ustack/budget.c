// SPDX-License-Identifier: GPL-2.0
/* Which table goes when the budget is full, and who waits after a refusal. */
#include "unit.h"
#include "ustack/budget.h"

#define PAGE DWU_MIN_CHARGE

static struct table {
	struct dwu_charge charge;
	struct dwu_account spare;
	bool is_in_use;
} tables[16000];
static unsigned int nr_tables, nr_looks;
static struct dwu_budget budget;

static struct table *table_of(const struct dwu_charge *charge)
{
	return container_of(charge, struct table, charge);
}

static bool is_in_use(const struct dwu_charge *charge)
{
	nr_looks++;
	return table_of(charge)->is_in_use;
}

static int set_up(void **state)
{
	budget = (struct dwu_budget){ .is_in_use = is_in_use };
	INIT_LIST_HEAD(&budget.unused);
	INIT_LIST_HEAD(&budget.accounts);
	nr_tables = 0;
	nr_looks = 0;
	return 0;
}

static struct dwu_charge *add(u32 user, size_t bytes)
{
	struct table *table = &tables[nr_tables++];

	*table = (struct table){ .charge.bytes = bytes, .is_in_use = true };
	dwu_budget_add(&budget, &table->charge, user, &table->spare);
	return &table->charge;
}

static void release(struct dwu_charge *charge)
{
	table_of(charge)->is_in_use = false;
	dwu_budget_release(charge);
}

static void evict(size_t rival, struct dwu_charge *expected)
{
	assert_ptr_equal(dwu_budget_victim(&budget, rival), expected);
	if (expected)
		dwu_budget_remove(&budget, expected);
}

static void unused_tables_go_first_the_oldest_first(void **state)
{
	struct dwu_charge *used = add(1, 900), *young = add(2, 10);
	struct dwu_charge *old = add(1, 20);

	release(young);
	release(old);
	release(young);
	assert_int_equal(budget.unused_bytes, 30);
	evict(SIZE_MAX, old);
	evict(0, young);
	evict(SIZE_MAX, NULL);
	evict(0, used);
	assert_int_equal(budget.used | budget.unused_bytes, 0);
}

static void a_table_that_is_used_again_stays(void **state)
{
	struct dwu_charge *charge = add(1, 10);

	release(charge);
	table_of(charge)->is_in_use = true;
	evict(SIZE_MAX, NULL);
	assert_int_equal(budget.unused_bytes, 0);
	release(charge);
	evict(SIZE_MAX, charge);
}

static void each_table_is_looked_at_once(void **state)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(tables); i++) {
		release(add(1, PAGE));
		tables[i].is_in_use = i % 2;
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(tables); i += 2)
		evict(0, &tables[i].charge);
	for (unsigned int i = 1; i < ARRAY_SIZE(tables); i += 2)
		evict(0, &tables[i].charge);
	assert_int_equal(nr_looks, ARRAY_SIZE(tables));
}

static void the_heaviest_user_gives_way_to_a_lighter_one(void **state)
{
	struct dwu_charge *other = add(1, 6 * PAGE), *large;

	add(2, 2 * PAGE);
	large = add(2, 4 * PAGE);
	add(2, 1 * PAGE);
	evict(7 * PAGE, NULL);
	evict(7 * PAGE - 1, large);
	evict(4 * PAGE, other);
	evict(3 * PAGE, NULL);
}

static void an_account_lasts_as_long_as_its_tables(void **state)
{
	struct dwu_charge *first = add(1, 5), *second = add(1, 7);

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
		TEST(a_table_that_is_used_again_stays),
		TEST(each_table_is_looked_at_once),
		TEST(the_heaviest_user_gives_way_to_a_lighter_one),
		TEST(an_account_lasts_as_long_as_its_tables),
		TEST(the_wait_doubles_up_to_64_seconds),
		TEST(others_wait_only_once_two_users_have_failed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
