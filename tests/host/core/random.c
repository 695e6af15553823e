// SPDX-License-Identifier: GPL-2.0
/*
 * Random CFI against a model. The model never decodes: it keeps each rule as
 * text, and changes that as it writes the instruction that should do so.
 */
#include "unit.h"

#define TEXT 24

struct state {
	unsigned int cfa_reg;
	int cfa_offset;
	char cfa_expr[TEXT];
	char columns[DWU_NR_COLUMNS][TEXT];
};

struct model {
	unsigned short seed[3];
	/* How many values an offset can take, and so how many rules there are. */
	unsigned int variety;
	struct bytes program;
	struct state now, initial, stack[4];
	unsigned int depth;
	/* By offset from CODE; NULL in a gap. */
	char **expected;
};

static unsigned int below(struct model *m, unsigned int bound)
{
	return nrand48(m->seed) % bound;
}

static void put_op(struct model *m, u8 op, u64 reg)
{
	put_number(&m->program, op, 1);
	put_uleb(&m->program, reg);
}

static void put_expression(struct model *m, char *text, const char *brackets)
{
	u8 value = below(m, min(m->variety, 256U));

	put_ops(&m->program, OPS(BLOCK(DW_OP_const1u, value)));
	sprintf(text, "%c08%02x%c", brackets[0], value, brackets[1]);
}

static void change_cfa(struct model *m)
{
	int factor = below(m, m->variety), align = cfi.cie.data_align;
	unsigned int reg = below(m, cfi.section.abi->nr_regs);
	unsigned int kind = below(m, 7);
	struct state *now = &m->now;

	switch (kind) {
	case 0:
		put_op(m, DW_CFA_def_cfa, reg);
		put_uleb(&m->program, now->cfa_offset = factor);
		break;
	case 1:
		put_op(m, DW_CFA_def_cfa_sf, reg);
		put_sleb(&m->program, -factor);
		now->cfa_offset = -factor * align;
		break;
	case 2:
		put_op(m, DW_CFA_def_cfa_register, reg);
		break;
	case 3:
		put_number(&m->program, DW_CFA_def_cfa_expression, 1);
		put_expression(m, now->cfa_expr, "{}");
		return;
	case 4:
		put_number(&m->program, DW_CFA_def_cfa_offset_sf, 1);
		put_sleb(&m->program, factor);
		now->cfa_offset = factor * align;
		reg = now->cfa_reg;
		break;
	default:
		put_op(m, DW_CFA_def_cfa_offset, now->cfa_offset = factor);
		reg = now->cfa_reg;
	}
	/* Only on arm64 does a new offset alone end an expression. */
	if (kind >= 4 && cfi.section.abi != &dwu_abi_arm64)
		return;
	now->cfa_reg = reg;
	now->cfa_expr[0] = 0;
}

static void change_offset(struct model *m, unsigned int reg, char *text)
{
	static const struct {
		u8 op;
		char letter;
		int sign;
		bool is_signed;
	} forms[] = {
		{ DW_CFA_offset, 'c', 1 },
		{ DW_CFA_offset_extended, 'c', 1 },
		{ DW_CFA_offset_extended_sf, 'c', -1, true },
		{ DW_CFA_GNU_negative_offset_extended, 'c', -1 },
		{ DW_CFA_val_offset, 'v', 1 },
		{ DW_CFA_val_offset_sf, 'v', -1, true },
	}, *form;
	int factor = below(m, m->variety);

	form = &forms[below(m, ARRAY_SIZE(forms))];
	if (form->op == DW_CFA_offset)
		put_number(&m->program, DW_CFA_offset | reg, 1);
	else
		put_op(m, form->op, reg);
	if (form->is_signed)
		put_sleb(&m->program, -factor);
	else
		put_uleb(&m->program, factor);
	sprintf(text, "%c%+d", form->letter,
		form->sign * factor * (int)cfi.cie.data_align);
}

static void change_column(struct model *m)
{
	unsigned int reg = below(m, 4) ? below(m, 40) : cfi.cie.ra_column;
	unsigned int column = reg == cfi.cie.ra_column ? DWU_COLUMN_RA : reg;
	bool counts = reg == cfi.cie.ra_column ||
		      reg < cfi.section.abi->nr_regs;
	char text[TEXT] = "";

	switch (below(m, 10)) {
	case 0:
		put_op(m, DW_CFA_undefined, reg);
		strcpy(text, "u");
		break;
	case 1:
		put_op(m, DW_CFA_same_value, reg);
		strcpy(text, column == DWU_COLUMN_RA ? "" : "s");
		break;
	case 2:
		put_op(m, DW_CFA_register, reg);
		put_uleb(&m->program, reg + 100);
		sprintf(text, "r%u", reg + 100);
		break;
	case 3:
		put_op(m, DW_CFA_expression, reg);
		put_expression(m, text, "[]");
		break;
	case 4:
		put_op(m, DW_CFA_val_expression, reg);
		put_expression(m, text, "{}");
		break;
	case 5:
		if (below(m, 2))
			put_op(m, DW_CFA_restore_extended, reg);
		else
			put_number(&m->program, DW_CFA_restore | reg, 1);
		if (counts)
			strcpy(text, m->initial.columns[column]);
		break;
	default:
		change_offset(m, reg, text);
	}
	if (counts)
		strcpy(m->now.columns[column], text);
}

static void change_state(struct model *m)
{
	unsigned int choice = below(m, 8);

	if (choice == 0 && m->depth < ARRAY_SIZE(m->stack)) {
		put_number(&m->program, DW_CFA_remember_state, 1);
		m->stack[m->depth++] = m->now;
	} else if (choice == 1 && m->depth) {
		put_number(&m->program, DW_CFA_restore_state, 1);
		m->now = m->stack[--m->depth];
	} else if (choice < 5) {
		change_cfa(m);
	} else {
		change_column(m);
	}
}

static void advance(struct model *m, unsigned int delta)
{
	unsigned int form = below(m, 8);

	if (form < 3) {
		put_number(&m->program, DW_CFA_advance_loc1 + form, 1);
		put_number(&m->program, delta, 1 << form);
	} else {
		put_number(&m->program, ADVANCE(delta), 1);
	}
}

static char *describe(const struct state *now)
{
	const char *ra = now->columns[DWU_COLUMN_RA];
	char text[2048], *at = text;

	if (now->cfa_expr[0])
		at = stpcpy(at, now->cfa_expr);
	else
		at += sprintf(at, "r%u%+d", now->cfa_reg, now->cfa_offset);
	for (int i = 0; i < DWU_NR_REGS; i++)
		if (now->columns[i][0])
			at += sprintf(at, " r%d=%s", i, now->columns[i]);
	if (*ra)
		at += sprintf(at, " ra=%s", ra);
	else
		at += sprintf(at, " ra=r%llu", cfi.cie.ra_column);
	strcpy(at, strchr(cfi.cie.augmentation, 'S') ? " signal" : "");
	return strdup(text);
}

static void add_cie(struct model *m)
{
	static const char *const letters[] = { "", "zR", "zPLR", "zRS" };
	static const u8 encodings[] = { 0x1b, 0x00, 0x01, 0x03, 0x19, 0x1c };
	static const u8 versions[] = { 1, 3, 4 };

	cfi.cie.version = versions[below(m, ARRAY_SIZE(versions))];
	cfi.cie.augmentation = letters[below(m, ARRAY_SIZE(letters))];
	cfi.cie.encoding = encodings[below(m, ARRAY_SIZE(encodings))];
	cfi.cie.dwarf64 = below(m, 2);
	cfi.cie.code_align = 1 + below(m, 2);
	cfi.cie.data_align = below(m, 2) ? -8 : 4;
	cfi.cie.ra_column = below(m, 40);

	m->program.size = 0;
	m->initial = (struct state){ .cfa_reg = 2 };
	m->now = m->initial;
	put_ops(&m->program, OPS(DW_CFA_def_cfa, 2, 0));
	for (int i = below(m, 4); i; i--)
		change_column(m);
	m->initial = m->now;
	cfi.cie.program = as_ops(&m->program);
	cfi_add_cie(&cfi);
}

/* Writes an FDE that lies somewhere in the @room bytes from @offset on. */
static void add_fde(struct model *m, unsigned int offset, unsigned int room)
{
	unsigned int start = below(m, 2) * below(m, room / 2);
	unsigned int end = room - below(m, 2) * below(m, room / 2);
	bool broken = !below(m, 16);

	m->program.size = 0;
	m->now = m->initial;
	m->depth = 0;
	for (unsigned int at = start; at < end;) {
		unsigned int delta = 1 + below(m, 4);

		for (int i = below(m, 3); i; i--)
			change_state(m);
		advance(m, delta);
		for (delta *= cfi.cie.code_align; delta--; at++)
			if (at < end && !broken)
				m->expected[offset + at] = describe(&m->now);
	}
	if (broken)
		put_number(&m->program, 0x3f, 1);
	cfi_add_fde(&cfi, CODE + offset + start, end - start,
		    as_ops(&m->program));
}

static const struct {
	const char *name;
	unsigned int nr_seeds, nr_fdes, variety;
	/* Each table must have at least this many rules. */
	unsigned int nr_rules;
} runs[] = {
	{ "small_tables", 256, 5, 3, 1 },
	{ "long_codes", 16, 128, 10, DWU_CODE_LONG + 256 },
	{ "huge_codes", 2, 4096, 100000, (DWU_CODE_HUGE - DWU_CODE_LONG) << 9 },
};

TEST_EACH(runs)
{
	static const struct dwu_abi *const abis[] = {
		&dwu_abi_x86, &dwu_abi_arm64, &dwu_abi_riscv, &dwu_abi_sh
	};
	const unsigned int room = 60, size = c->nr_fdes * room;

	for (unsigned int seed = 0; seed < c->nr_seeds; seed++) {
		struct model m = { { seed, 1, seed }, c->variety };

		cfi_deinit(&cfi);
		cfi_init(&cfi, abis[seed % 4]);
		cfi.section.big_endian = m.program.big_endian = seed & 4;
		cfi.section.debug_frame = seed & 8;
		m.expected = calloc(size + 1, sizeof(*m.expected));
		for (unsigned int i = 0; i < c->nr_fdes; i++) {
			if (!i || !below(&m, 4))
				add_cie(&m);
			add_fde(&m, i * 37 % c->nr_fdes * room, room);
		}
		compile();

		for (unsigned int i = 0; i <= size; i++) {
			assert_rule(CODE + i, m.expected[i] ?: GAP);
			free(m.expected[i]);
		}
		assert_true((const struct dwu_rule *)table->saves -
				    table->rules >=
			    c->nr_rules);
		free(m.expected);
		bytes_deinit(&m.program);
	}
}
