// SPDX-License-Identifier: GPL-2.0
/* Rows from Go's table of functions. */
#include "support/oracle.h"
#include "unit.h"

#define TEXT (CODE + 0x100)
#define FRAME_RULE "r7+40 r6=c-16 ra=c-8"

struct record {
	u32 start, name, args, defer, sp, file, line, nr_tables, unit;
	/* Go 1.20 has moved the flags on by one word. */
	u8 rest[8];
};

struct pclntab {
	u32 magic;
	u8 padding[2], pc_step, word_size;
	u64 nr_funcs, nr_files, text, names_at, units_at, files_at;
	u64 values_at, funcs_at;
	char names[32];
	u8 values[16];
	u32 funcs[8];
	struct record records[3];
};

#define RECORD(n) \
	(sizeof(((struct pclntab *)0)->funcs) + (n) * sizeof(struct record))

/* Three functions of 32 bytes. Each has a frame of 32 from its byte 4 to its byte 24. */
static struct pclntab make_table(u32 magic)
{
	struct pclntab t = {
		.magic = magic,
		.pc_step = 1,
		.word_size = 8,
		.nr_funcs = 3,
		.text = TEXT,
		.names_at = offsetof(struct pclntab, names),
		.values_at = offsetof(struct pclntab, values),
		.funcs_at = offsetof(struct pclntab, funcs),
		.names = "main.f\0runtime.asyncPreempt",
		.values = { 0, 2, 4, 64, 20, 63, 8 },
		.funcs = { 0, RECORD(0), 32, RECORD(1), 64, RECORD(2), 96 },
		.records = { { .sp = 1 }, { .sp = 1 }, { .name = 7, .sp = 1 } },
	};

	t.records[1].rest[magic == 0xfffffff0 ? 1 : 5] = DWU_GO_WRITES_SP;
	return t;
}

/* There is an FDE on each side of Go's code, as in a program that uses cgo. */
static bool compile_with(const struct pclntab *t, size_t size)
{
	static const struct dwu_span span = { CODE, 0x400, CODE };
	u8 *copy = memcpy(malloc(size), t, size);
	struct dwu_gopclntab go;
	struct dwu_job job = cfi_job(&cfi);
	bool opened = dwu_go_open(&go, copy, size);

	job.spans = &span;
	job.go = &go;
	dwu_table_free(table);
	table = NULL;
	if (opened) {
		assert_error(dwu_compile(&job, &table), DWU_OK);
		check_table_shape(table);
		assert_true(table->base + table->size <= CODE + span.size);
	}
	free(copy);
	return opened;
}

static void add_fdes(void)
{
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, CODE, 16, NO_OPS);
	cfi_add_fde(&cfi, TEXT + 0x100, 16, NO_OPS);
}

static const struct {
	const char *name;
	u32 magic;
} versions[] = { { "go_1_18", 0xfffffff0 }, { "go_1_20", 0xfffffff1 } };

TEST_EACH(versions)
{
	struct pclntab t = make_table(c->magic);

	add_fdes();
	assert_true(compile_with(&t, sizeof(t)));
	assert_rule(CODE, ENTRY_RULE);
	assert_rule(TEXT + 0x100, ENTRY_RULE);

	assert_rule(TEXT + 3, ENTRY_RULE);
	assert_rule(TEXT + 4, FRAME_RULE);
	assert_rule(TEXT + 23, FRAME_RULE);
	assert_rule(TEXT + 24, ENTRY_RULE);
	assert_true(dwu_table_lookup(table, TEXT)->not_dwarf);
	assert_false(dwu_table_lookup(table, TEXT)->signal);

	assert_rule(TEXT + 32, GAP);
	assert_true(dwu_table_lookup(table, TEXT + 64)->signal);
	assert_rule(TEXT + 96, GAP);
}

TEST(only_some_top_frames_have_no_caller)
{
	struct pclntab t = make_table(0xfffffff1);

	strcpy(t.names + t.records[2].name, "runtime.goexit");
	t.records[0].rest[5] = DWU_GO_TOP_FRAME;
	t.records[2].rest[5] = DWU_GO_TOP_FRAME;
	add_fdes();
	assert_true(compile_with(&t, sizeof(t)));
	assert_rule(TEXT, GAP);
	assert_int_equal(dwu_table_lookup(table, TEXT + 64)->kind,
			 DWU_RULE_OUTERMOST);
}

TEST(older_form_is_left_alone)
{
	struct pclntab t = make_table(0xfffffffa);

	assert_false(compile_with(&t, sizeof(t)));
}

TEST(any_damage_leaves_a_sound_table)
{
	static const u8 values[] = { 0, 1, 0x7f, 0x80, 0xff };

	add_fdes();
	for (size_t at = 0; at < sizeof(struct pclntab); at++) {
		struct pclntab t = make_table(0xfffffff1);

		compile_with(&t, at + 1);
		for (size_t i = 0; i < sizeof(values); i++) {
			((u8 *)&t)[at] = values[i];
			compile_with(&t, sizeof(t));
		}
	}
}
