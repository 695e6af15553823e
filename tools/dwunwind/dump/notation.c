// SPDX-License-Identifier: GPL-2.0
#include "notation.h"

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

/* Returns false if the register has only a number. */
static bool name_register(const struct dwu_abi *abi, unsigned int reg,
			  char name[CELL_SIZE])
{
	const char *known = NULL;

	if (reg < DWU_NR_REGS && abi == &dwu_abi_x86)
		known = x86_names[reg];
	if (reg < DWU_NR_REGS && abi == &dwu_abi_riscv)
		known = riscv_names[reg];
	if (abi == &dwu_abi_arm64 && reg == abi->sp)
		known = "sp";

	if (known)
		strcpy(name, known);
	else if (abi == &dwu_abi_arm64 && reg < DWU_NR_REGS)
		sprintf(name, "x%u", reg);
	else
		sprintf(name, "r%u", reg);
	return known || *name == 'x';
}

/* The table spells out that a return address with no rule is in its register. */
static bool is_implied(const struct layout *layout, const struct dwu_save *save)
{
	return save->column == DWU_COLUMN_RA && save->how == DWU_IN_REGISTER &&
	       save->value == layout->ra_column;
}

void layout_add_rule(struct layout *layout, const struct dwu_rule *rule)
{
	const struct dwu_save *save;

	dwu_for_each_save(save, layout->table, rule)
		if (!is_implied(layout, save))
			layout->columns |= BIT_ULL(save->column);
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
	const struct dwu_abi *abi = layout->table->abi;
	u8 order[DWU_NR_COLUMNS];
	size_t count = order_columns(layout, order);
	char name[CELL_SIZE];

	printf("%-*s CFA      ", 2 * abi->word_size, "   LOC");
	for (size_t i = 0; i < count; i++) {
		name_register(abi, order[i], name);
		printf("%-5s ", order[i] == DWU_COLUMN_RA ? "ra" : name);
	}
	putchar('\n');
}

static void print_save(const struct layout *layout, const struct dwu_save *save)
{
	static const char *const fixed[] = {
		[DWU_UNSPECIFIED] = "u", [DWU_UNDEFINED] = "u",
		[DWU_SAME] = "s",	 [DWU_AT_EXPR] = "exp",
		[DWU_IS_EXPR] = "vexp",
	};
	char name[CELL_SIZE];

	if (!save || is_implied(layout, save))
		fputs("u     ", stdout);
	else if (save->how == DWU_AT_OFFSET || save->how == DWU_IS_OFFSET)
		printf("%c%-+4d ", save->how == DWU_AT_OFFSET ? 'c' : 'v',
		       save->value);
	else if (save->how != DWU_IN_REGISTER)
		printf("%-5s ", fixed[save->how]);
	else if (name_register(layout->table->abi, save->value, name))
		printf("r%d (%s) ", save->value, name);
	else
		printf("%-5s ", name);
}

void print_rule(const struct layout *layout, u64 location,
		const struct dwu_rule *rule)
{
	const struct dwu_save *saves[DWU_NR_COLUMNS] = {}, *save;
	const struct dwu_abi *abi = layout->table->abi;
	u8 order[DWU_NR_COLUMNS];
	size_t count = order_columns(layout, order);
	char cfa[CELL_SIZE] = "exp";

	if (!rule->cfa_is_expr) {
		name_register(abi, rule->cfa_reg, cfa);
		sprintf(cfa + strlen(cfa), "%+d", rule->cfa_offset);
	}
	printf("%0*llx %-8s ", 2 * abi->word_size, location, cfa);
	dwu_for_each_save(save, layout->table, rule)
		saves[save->column] = save;
	for (size_t i = 0; i < count; i++)
		print_save(layout, saves[order[i]]);
	putchar('\n');
}
