// SPDX-License-Identifier: GPL-2.0
/* Rules that are looked up in a file, one at a time, against its table. */
#include "unit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/source/lookup.h"
#include "support/image.h"

static struct dwu_lookup lookup;
static struct dwu_lone_rule lone;
static struct dwu_image opened;

static bool read_bytes(void *data, u64 offset, void *buffer, size_t size)
{
	memcpy(buffer, (u8 *)data + offset, size);
	return true;
}

static void assert_same_expr(u32 in_table, u32 alone)
{
	struct dwu_cursor a = dwu_table_expr(table, in_table);
	struct dwu_cursor b = dwu_table_expr(&lone.table, alone);

	assert_int_equal(dwu_left(&a), dwu_left(&b));
	assert_memory_equal(a.pos, b.pos, dwu_left(&a));
}

static void assert_same_rule(const struct dwu_rule *rule)
{
	const struct dwu_save *a, *b = &lone.saves[lone.rule.saves];

	assert_int_equal(lone.rule.kind, rule->kind ?: DWU_RULE_GENERAL);
	assert_int_equal(lone.rule.signal, rule->signal);
	assert_int_equal(lone.rule.cfa_reg, rule->cfa_reg);
	assert_int_equal(lone.rule.cfa_is_expr, rule->cfa_is_expr);
	if (rule->cfa_is_expr)
		assert_same_expr(rule->cfa_offset, lone.rule.cfa_offset);
	else
		assert_int_equal(lone.rule.cfa_offset, rule->cfa_offset);

	dwu_for_each_save(a, table, rule) {
		assert_int_equal(a->column, b->column);
		assert_int_equal(a->how, b->how);
		if (a->how == DWU_AT_EXPR || a->how == DWU_IS_EXPR)
			assert_same_expr(a->value, b->value);
		else
			assert_int_equal(a->value, b->value);
		b = &lone.saves[b->next];
	}
	assert_ptr_equal(b, lone.saves);
}

/* Its addresses equal its offsets. It has expressions, and a signal's frame. */
TEST(lookups_in_the_c_library)
{
	int fd = open("/lib/x86_64-linux-gnu/libc.so.6", O_RDONLY);
	struct dwu_elf elf = { &dwu_abi_x86, lseek(fd, 0, SEEK_END),
			       .read = read_bytes };
	unsigned int nr_rules = 0, nr_signals = 0;
	u8 id[DWU_MAX_BUILD_ID];

	elf.ctx = mmap(NULL, elf.size, PROT_READ, MAP_PRIVATE, fd, 0);
	assert_error(dwu_elf_compile(&elf, &table), DWU_OK);
	assert_error(dwu_image_init(&opened, &elf), DWU_OK);
	for (u64 addr = 0; addr < elf.size; addr += 7) {
		const struct dwu_rule *rule = dwu_table_lookup(table, addr);
		bool found = dwu_lookup_rule(&lookup, &opened, addr, &lone);

		assert_int_equal(found, rule->kind != DWU_RULE_NO_CFI);
		if (found)
			assert_same_rule(rule);
		nr_rules += found;
		nr_signals += found && rule->signal;
	}
	assert_true(nr_rules > 100000 && nr_signals);
	assert_int_equal(dwu_lookup_build_id(&opened, id), 20);
	munmap(elf.ctx, elf.size);
	close(fd);
}

/* The sanitizers are the judges. */
TEST(lookups_in_a_damaged_file)
{
	static struct image image;
	const struct dwu_elf elf = { &dwu_abi_x86, sizeof(image),
				     .read = read_bytes, .ctx = &image };
	u64 addr = TEXT_BIAS + offsetof(struct image, text[1][1]);
	unsigned int nr_found = 0, nr_lost = 0;
	u8 id[DWU_MAX_BUILD_ID];

	for (size_t at = 0; at < sizeof(image); at++) {
		for (unsigned int change = 1; change < 256; change++) {
			image_init(&image);
			((u8 *)&image)[at] ^= change;
			if (dwu_image_init(&opened, &elf))
				continue;
			if (dwu_lookup_rule(&lookup, &opened, addr, &lone))
				nr_found++;
			else
				nr_lost++;
			dwu_lookup_build_id(&opened, id);
		}
	}
	assert_true(nr_found > nr_lost && nr_lost > 1000);
}
