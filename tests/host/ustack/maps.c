// SPDX-License-Identifier: GPL-2.0
/* Changes to the set of mappings. */
#include "unit.h"
#include "ustack/map.h"

#define SIZE 64

static struct dwu_file files[2];

/* Each changes a map as its owner does. */
static int set(struct dwu_map **map, unsigned long start, unsigned long end,
	       struct dwu_file *file)
{
	struct dwu_map *old = *map;
	int err =
		dwu_map_set(map, &(struct dwu_mapping){ start, end, 0, file });

	if (*map != old)
		dwu_map_put(old);
	return err;
}

static int clear(struct dwu_map **map, unsigned long start, unsigned long end)
{
	struct dwu_map *old = *map;
	int err = dwu_map_clear(map, start, end);

	if (*map != old)
		dwu_map_put(old);
	return err;
}

static struct dwu_map *share(struct dwu_map *map)
{
	if (map)
		map->refs++;
	return map;
}

/* 0 for no code, 1 for anonymous code, and 2 or 3 for a file. */
static int code_at(struct dwu_map *map, unsigned long addr)
{
	const struct dwu_mapping *found = map ? dwu_map_find(map, addr) : NULL;

	return !found ? 0 : !found->file ? 1 : 2 + (found->file - files);
}

struct process {
	struct dwu_map *map;
	u8 code[SIZE];
};

static void change_at_random(struct process *p)
{
	unsigned long start = rand() % SIZE;
	unsigned long end = min_t(long, start + 1 + rand() % 12, SIZE);
	int code = rand() % 4, err;

	err = code ? set(&p->map, start, end,
			 code > 1 ? &files[code - 2] : NULL) :
		     clear(&p->map, start, end);
	memset(p->code + start, code, end - start);
	if (!err)
		return;
	/* Mappings may be missing now, but none may be wrong. */
	assert_int_equal(err, -ENOMEM);
	for (int addr = 0; addr < SIZE; addr++)
		if (!code_at(p->map, addr))
			p->code[addr] = 0;
}

/* What a rule cache would hold after walks through all of a process's code. */
static void check(const struct process *p, u8 (*cached)[SIZE])
{
	for (int addr = 0; addr < SIZE; addr++) {
		int code = code_at(p->map, addr);
		u8 *old = p->map ? &cached[p->map->salt][addr] : &(u8){ 0 };

		assert_int_equal(code, p->code[addr]);
		/* Only "this has no table" may outlive its mapping. */
		assert_true(!*old || *old == code || (*old == 1 && !code));
		*old = code ?: *old;
	}
}

static void random_changes_forks_and_failures(void **state)
{
	enum {
		STEPS = 20000
	};
	u8(*cached)[SIZE] = calloc(2 * STEPS + 1, SIZE);
	struct process all[3] = {};

	nr_salts = 0;
	for (int step = 0; step < STEPS; step++) {
		struct process *p = &all[rand() % 3],
			       *parent = &all[rand() % 3];

		failing_allocation =
			rand() % 20 ? 0 : nr_allocations + 1 + rand() % 3;
		if (rand() % 10) {
			change_at_random(p);
		} else if (p != parent) {
			dwu_map_put(p->map);
			*p = *parent;
			share(p->map);
		}
		for (int i = 0; i < 3; i++)
			check(&all[i], cached);
	}
	failing_allocation = 0;
	for (int i = 0; i < 3; i++)
		dwu_map_put(all[i].map);
	assert_int_equal(files[0].users | files[1].users, 0);
	free(cached);
}

static void salt_changes_only_with_a_rule(void **state)
{
	struct dwu_map *map = NULL, *child;
	u64 salt;

	set(&map, 0, 10, &files[0]);
	salt = map->salt;
	set(&map, 10, 20, &files[1]);
	set(&map, 30, 40, NULL);
	set(&map, 30, 50, NULL);
	clear(&map, 35, 45);
	child = share(map);
	set(&child, 0, 10, &files[0]);
	clear(&child, 60, 70);
	assert_ptr_equal(child, map);
	assert_int_equal(map->salt, salt);

	set(&child, 60, 70, NULL);
	assert_int_not_equal(child->salt, salt);
	assert_int_equal(map->salt, salt);
	clear(&map, 10, 11);
	assert_int_not_equal(map->salt, salt);
	dwu_map_put(map);
	dwu_map_put(child);
}

static void one_change_among_many_mappings(void **state)
{
	struct dwu_map *map = NULL;

	for (unsigned long i = 0; i < MAX_MAPPINGS; i++)
		assert_int_equal(set(&map, 2 * i, 2 * i + 1, NULL), 0);

	nr_allocations = 0;
	nr_searches = 0;
	assert_int_equal(clear(&map, 8000, 8001), 0);
	assert_int_equal(set(&map, 8000, 8001, &files[0]), 0);
	assert_int_equal(nr_allocations, 1);
	assert_in_range(nr_searches, 1, 8);
	dwu_map_put(map);
}

int test_maps(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_changes_forks_and_failures),
		cmocka_unit_test(salt_changes_only_with_a_rule),
		cmocka_unit_test(one_change_among_many_mappings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
