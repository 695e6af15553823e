// SPDX-License-Identifier: GPL-2.0
/* unit [--list | PATTERN] */
#include "unit.h"

#include <assert.h>

#include "support/oracle.h"

struct cfi cfi;
struct dwu_table *table;
struct allocations allocations;

static struct CMUnitTest tests[1024];
static char names[ARRAY_SIZE(tests)][80];
static size_t nr_tests;

void *__real_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
	if (++allocations.count == allocations.failing)
		return NULL;
	allocations.bytes += size;
	return __real_malloc(size);
}

void compile_job(const struct dwu_job *job)
{
	dwu_table_free(table);
	table = NULL;
	assert_error(dwu_compile(job, &table), DWU_OK);
	check_table(job, table);
}

void compile(void)
{
	struct dwu_job job = cfi_job(&cfi);

	compile_job(&job);
}

static char *print_expr(char *at, u32 expr, const char *brackets)
{
	struct dwu_cursor code = dwu_table_expr(table, expr);

	*at++ = brackets[0];
	while (dwu_left(&code))
		at += sprintf(at, "%02x", dwu_u8(&code));
	return stpcpy(at, brackets + 1);
}

static char *print_save(char *at, const struct dwu_save *save)
{
	if (save->column == DWU_COLUMN_RA)
		at = stpcpy(at, " ra=");
	else
		at += sprintf(at, " r%d=", save->column);

	switch (save->how) {
	case DWU_AT_OFFSET:
		return at + sprintf(at, "c%+d", save->value);
	case DWU_IS_OFFSET:
		return at + sprintf(at, "v%+d", save->value);
	case DWU_IN_REGISTER:
		return at + sprintf(at, "r%d", save->value);
	case DWU_AT_EXPR:
		return print_expr(at, save->value, "[]");
	case DWU_IS_EXPR:
		return print_expr(at, save->value, "{}");
	}
	return stpcpy(at, save->how == DWU_SAME ? "s" : "u");
}

const char *rule_at(unsigned long offset)
{
	const struct dwu_rule *rule = dwu_table_lookup(table, offset);
	static char text[4096];
	const struct dwu_save *save;
	char *at = text;

	if (rule->kind == DWU_RULE_NO_CFI)
		return GAP;
	if (rule->cfa_is_expr)
		at = print_expr(at, rule->cfa_offset, "{}");
	else
		at += sprintf(at, "r%d%+d", rule->cfa_reg, rule->cfa_offset);
	dwu_for_each_save(save, table, rule)
		at = print_save(at, save);
	strcpy(at, rule->signal ? " signal" : "");
	return text;
}

static int set_up(void **state)
{
	cfi_init(&cfi, &dwu_abi_x86);
	allocations = (struct allocations){};
	return 0;
}

static int tear_down(void **state)
{
	cfi_deinit(&cfi);
	dwu_table_free(table);
	table = NULL;
	return 0;
}

void add_test(const char *file, const char *name, CMUnitTestFunction run,
	      const void *state)
{
	assert(nr_tests < ARRAY_SIZE(tests));
	snprintf(names[nr_tests], sizeof(*names), "%.*s.%s",
		 (int)strcspn(file, "."), file, name);
	tests[nr_tests] = (struct CMUnitTest){ names[nr_tests], run, set_up,
					       tear_down, (void *)state };
	nr_tests++;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--list")) {
		for (size_t i = 0; i < nr_tests; i++)
			puts(names[i]);
		return 0;
	}
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return !!_cmocka_run_group_tests("core", tests, nr_tests, NULL, NULL);
}
