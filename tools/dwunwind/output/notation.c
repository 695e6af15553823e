// SPDX-License-Identifier: GPL-2.0
#include "notation.h"

#include <ctype.h>

#include "dict.h"

#define CELL_SIZE 32

static const char *const x86_names[DWU_NR_REGS] = {
	"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
	"r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip",
};

static const char *const riscv_names[DWU_NR_REGS] = {
	"zero", "ra", "sp", "gp", "tp",	 "t0",	"t1", "t2", "s0", "s1", "a0",
	"a1",	"a2", "a3", "a4", "a5",	 "a6",	"a7", "s2", "s3", "s4", "s5",
	"s6",	"s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

const char *register_name(const struct dwu_abi *abi, unsigned int reg)
{
	const char *known = NULL;
	char name[CELL_SIZE];

	if (reg < DWU_NR_REGS && abi == &dwu_abi_x86)
		known = x86_names[reg];
	if (reg < DWU_NR_REGS && abi == &dwu_abi_riscv)
		known = riscv_names[reg];
	if (abi == &dwu_abi_arm64 && reg == abi->sp)
		known = "sp";
	if (known)
		return known;
	return intern(name,
		      sprintf(name, "%c%u",
			      abi == &dwu_abi_arm64 && reg < DWU_NR_REGS ? 'x' :
									   'r',
			      reg));
}

/* A table spells out that a return address with no rule is in its register. */
static bool is_implied(const struct layout *layout, unsigned int number,
		       struct dwu_column column)
{
	return number == DWU_COLUMN_RA && column.how == DWU_IN_REGISTER &&
	       column.value == layout->ra_column;
}

static struct dwu_column column_of(const struct dwu_save *save)
{
	return (struct dwu_column){ .value = save->value, .how = save->how };
}

void layout_add_rule(struct layout *layout, const struct dwu_table *table,
		     const struct dwu_rule *rule)
{
	const struct dwu_save *save;

	dwu_for_each_save(save, table, rule)
		if (!is_implied(layout, save->column, column_of(save)))
			layout->columns |= BIT_ULL(save->column);
}

void layout_add_code_rule(struct layout *layout,
			  const struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = layout->abi;

	layout->columns |= BIT_ULL(DWU_COLUMN_RA);
	if (rule->flags & (DWU_CODE_SP_SAVED | DWU_CODE_SP_BOUND))
		layout->columns |= BIT_ULL(abi->sp);
	for (unsigned int reg = 0; reg < abi->nr_regs; reg++)
		if (abi->callee_saved >> reg & 1 &&
		    dwu_code_column(abi, rule, reg).how != DWU_SAME)
			layout->columns |= BIT_ULL(reg);
}

/* Lists the columns in the order of their registers, and returns the count. */
static size_t order_columns(const struct layout *layout, u8 *order)
{
	u64 ra_place = min_t(u64, layout->ra_column, DWU_COLUMN_RA);
	size_t count = 0;

	for (unsigned int i = 0; i < DWU_NR_COLUMNS; i++) {
		if (i == ra_place && layout->columns & BIT_ULL(DWU_COLUMN_RA))
			order[count++] = DWU_COLUMN_RA;
		if (i != DWU_COLUMN_RA && layout->columns & BIT_ULL(i))
			order[count++] = i;
	}
	return count;
}

void print_heading(const struct layout *layout)
{
	u8 order[DWU_NR_COLUMNS];
	size_t count = order_columns(layout, order);

	printf("%-*s CFA      ", 2 * layout->abi->word_size, "   LOC");
	for (size_t i = 0; i < count; i++)
		printf("%-5s ", order[i] == DWU_COLUMN_RA ?
					"ra" :
					register_name(layout->abi, order[i]));
	putchar('\n');
}

static void put_cell(FILE *out, const struct layout *layout,
		     unsigned int number, struct dwu_column column)
{
	static const char *const fixed[] = {
		[DWU_UNSPECIFIED] = "u", [DWU_UNDEFINED] = "u",
		[DWU_SAME] = "s",	 [DWU_AT_EXPR] = "exp",
		[DWU_IS_EXPR] = "vexp",
	};
	const char *name;

	if (is_implied(layout, number, column)) {
		fputs("u     ", out);
	} else if (column.how == DWU_AT_OFFSET || column.how == DWU_IS_OFFSET) {
		fprintf(out, "%c%-+4d ",
			column.how == DWU_AT_OFFSET ? 'c' : 'v', column.value);
	} else if (column.how != DWU_IN_REGISTER) {
		fprintf(out, "%-5s ", fixed[column.how]);
	} else {
		name = register_name(layout->abi, column.value);
		/* readelf has a name for x86's r8, though it is only a number. */
		if (*name != 'r' || !isdigit(name[1]) ||
		    (layout->abi == &dwu_abi_x86 && (u32)column.value < 16))
			fprintf(out, "r%d (%s) ", column.value, name);
		else
			fprintf(out, "%-5s ", name);
	}
}

/* All of a row but its location */
static void put_row(FILE *out, const struct layout *layout, const char *cfa,
		    const struct dwu_column *columns)
{
	u8 order[DWU_NR_COLUMNS];
	size_t count = order_columns(layout, order);

	fprintf(out, " %-8s ", cfa);
	for (size_t i = 0; i < count; i++)
		put_cell(out, layout, order[i], columns[order[i]]);
}

static char *format_rule(const struct layout *layout,
			 const struct dwu_table *table,
			 const struct dwu_rule *rule)
{
	struct dwu_column columns[DWU_NR_COLUMNS] = {};
	char cfa[CELL_SIZE] = "exp", *text;
	const struct dwu_save *save;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	if (!rule->cfa_is_expr)
		sprintf(cfa, "%s%+d", register_name(layout->abi, rule->cfa_reg),
			rule->cfa_offset);
	dwu_for_each_save(save, table, rule)
		columns[save->column] = column_of(save);
	put_row(out, layout, cfa, columns);
	fclose(out);
	return text;
}

/* A million rows have only thousands of rules, so each is formatted once. */
void print_rule(const struct layout *layout, u64 location,
		const struct dwu_table *table, const struct dwu_rule *rule)
{
	const u64 key[] = { (uintptr_t)rule, layout->columns,
			    layout->ra_column };
	static struct dict texts;
	char **text = dict_get(&texts, key, sizeof(key), sizeof(*text));

	if (!*text)
		*text = format_rule(layout, table, rule);
	printf("%0*llx%s\n", 2 * layout->abi->word_size, location, *text);
}

void print_code_rule(const struct layout *layout, u64 location,
		     const struct dwu_code_rule *rule)
{
	static const char *const methods[] = {
		[DWU_BY_RETURN] = "by return",
		[DWU_BY_PROLOGUE] = "by prologue",
		[DWU_BY_GUESSED_RETURN] = "by guessed return",
		[DWU_BY_RECORD] = "by frame pointer",
	};
	const struct dwu_abi *abi = layout->abi;
	const char *base = register_name(abi, rule->cfa_reg);
	struct dwu_column columns[DWU_NR_COLUMNS];
	char cfa[CELL_SIZE];

	if (rule->flags & DWU_CODE_CFA_SAVED)
		sprintf(cfa, "[%s%+d]%+d", base, rule->slot * abi->word_size,
			rule->cfa_offset);
	else
		sprintf(cfa, "%s%+d", base, rule->cfa_offset);
	for (unsigned int i = 0; i < DWU_NR_COLUMNS; i++)
		columns[i] = dwu_code_column(abi, rule, i);
	printf("%0*llx", 2 * abi->word_size, location);
	put_row(stdout, layout, cfa, columns);
	puts(methods[rule->method]);
}
