// SPDX-License-Identifier: GPL-2.0
/*
 * Holds the compiled table of each file against libdw, at both ends of every
 * row. Prints each difference, then "ROWS DIFFERENT REFUSED FILE".
 *
 * libdwfl relocates the .debug_frame of a module itself, so that is checked
 * too. Two things are left to readelf: an object's .eh_frame, which libdwfl
 * cannot relocate, and the rows that libdw refuses because they leave a CFA
 * expression in the non-standard way.
 */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include "file/fdes.h"

struct comparison {
	struct binary binary;
	Dwfl_Module *module;
	const struct cfi *cfi;
	struct dwu_table *table;
	Dwarf_CFI *theirs;
	struct dwu_rows rows;
	u64 nr_rows;
	u64 nr_different;
	u64 nr_refused;
};

static bool same_operand(struct dwu_cursor c, const Dwarf_Op *op)
{
	u8 atom = op->atom;

	if ((atom >= DW_OP_breg0 && atom <= DW_OP_breg31) ||
	    atom == DW_OP_consts)
		return dwu_sleb(&c) == op->number;
	if (atom == DW_OP_plus_uconst || atom == DW_OP_constu ||
	    atom == DW_OP_bregx)
		return dwu_uleb(&c) == op->number;
	if (atom >= DW_OP_const1u && atom <= DW_OP_const8s) {
		unsigned int size = 1 << (atom - DW_OP_const1u) / 2;

		return (atom & 1 ? dwu_signed(&c, size) :
				   dwu_unsigned(&c, size)) == op->number;
	}
	return true;
}

static bool same_expression(struct dwu_cursor code, const Dwarf_Op *ops,
			    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct dwu_cursor c = code;

		dwu_skip(&c, ops[i].offset);
		if (dwu_u8(&c) != ops[i].atom || !same_operand(c, &ops[i]))
			return false;
	}
	return count || !dwu_left(&code);
}

static bool same_cfa(const struct dwu_table *table, const struct dwu_rule *rule,
		     Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count))
		return false;
	if (rule->cfa_is_expr)
		return same_expression(dwu_table_expr(table, rule->cfa_offset),
				       ops, count);
	if (!count)
		return rule->kind == DWU_RULE_OUTERMOST;
	return count == 1 && ops->atom == DW_OP_bregx &&
	       ops->number == rule->cfa_reg && ops->number2 == rule->cfa_offset;
}

static bool same_offset(const Dwarf_Op *ops, size_t count, s64 offset)
{
	if (!offset)
		return !count;
	return count == 1 && ops->atom == DW_OP_plus_uconst &&
	       ops->number == offset;
}

static bool same_save(const struct dwu_table *table, struct dwu_save save,
		      Dwarf_Frame *frame, int reg)
{
	Dwarf_Op memory[3], *ops;
	bool is_value;
	size_t count;

	if (dwarf_frame_register(frame, reg, memory, &ops, &count))
		return false;
	/* With no rule, libdw has the ABI's; for SP, that is the CFA. */
	if (!count)
		return save.how == DWU_UNSPECIFIED ||
		       save.how == (ops ? DWU_UNDEFINED : DWU_SAME) ||
		       (save.how == DWU_IN_REGISTER && save.value == reg);
	if (save.how == DWU_UNSPECIFIED && reg == table->abi->sp)
		save.how = DWU_IS_OFFSET;
	if (save.how == DWU_IN_REGISTER)
		return ops->atom == DW_OP_regx && ops->number == save.value;

	is_value = ops[count - 1].atom == DW_OP_stack_value;
	if (ops->atom != DW_OP_call_frame_cfa)
		return false;
	count -= 1 + is_value;
	if (save.how == (is_value ? DWU_IS_OFFSET : DWU_AT_OFFSET))
		return same_offset(ops + 1, count, save.value);
	return save.how == (is_value ? DWU_IS_EXPR : DWU_AT_EXPR) &&
	       same_expression(dwu_table_expr(table, save.value), ops + 1,
			       count);
}

static bool same_rule(const struct dwu_table *table,
		      const struct dwu_rule *rule, Dwarf_Frame *frame)
{
	struct dwu_save saves[DWU_NR_COLUMNS] = {};
	const struct dwu_save *save;
	bool signal;
	int ra = dwarf_frame_info(frame, NULL, NULL, &signal);

	if (rule->kind == DWU_RULE_NO_CFI || signal != rule->signal ||
	    !same_cfa(table, rule, frame))
		return false;
	dwu_for_each_save(save, table, rule)
		saves[save->column] = *save;
	for (int reg = 0; reg < table->abi->nr_regs; reg++)
		if (reg != ra && !same_save(table, saves[reg], frame, reg))
			return false;
	return same_save(table, saves[DWU_COLUMN_RA], frame, ra);
}

/* Returns what to add to our address for libdwfl's, in an object. */
static u64 find_bias(struct comparison *c, u64 addr)
{
	const struct elf_file *file = &c->binary.file;
	const struct code *code = binary_code_at(&c->binary, addr);
	GElf_Shdr header;
	Dwarf_Addr bias;

	for (size_t i = 1; c->module && i < file->nr_sections; i++) {
		if (file->section_addrs[i] != code->addr)
			continue;
		gelf_getshdr(elf_getscn(dwfl_module_getelf(c->module, &bias),
					i),
			     &header);
		if (header.sh_size)
			return header.sh_addr - code->addr;
	}
	return 0;
}

/* Returns the end of libdw's row, in our addresses. */
static u64 compare_at(struct comparison *c, u64 addr, u64 bias)
{
	const struct dwu_span *span = cfi_span_at(c->cfi, addr);
	const struct dwu_rule *rule =
		dwu_table_lookup(c->table, span->offset + addr - span->addr);
	Dwarf_Addr end = addr + bias + 1;
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	if ((dwarf_cfi_addrframe(c->theirs, addr + bias, &frame) ||
	     dwarf_frame_cfa(frame, &ops, &count)) &&
	    c->rows.oddities & DWU_ODD_CFA_AFTER_EXPR) {
		free(frame);
		c->nr_refused++;
		return U64_MAX;
	}
	if (frame)
		dwarf_frame_info(frame, NULL, &end, NULL);
	if (!frame || !same_rule(c->table, rule, frame)) {
		printf("differs: %s %s 0x%llx%s\n", c->binary.file.path,
		       c->cfi->name, binary_shown_address(&c->binary, addr),
		       frame ? "" : " (libdw has no row)");
		c->nr_different++;
		end = 0;
	}
	free(frame);
	return end > addr + bias ? end - bias : U64_MAX;
}

static void compare_fde(struct comparison *c, const struct dwu_fde *fde)
{
	u64 bias = find_bias(c, fde->start);

	for (dwu_rows_start(&c->rows, fde); dwu_rows_next(&c->rows);
	     c->nr_rows++) {
		u64 addr = c->rows.start;

		while (addr < c->rows.end)
			addr = compare_at(c, addr, bias);
		compare_at(c, c->rows.end - 1, bias);
	}
}

/* An FDE that our reader missed would never be compared. */
static size_t count_their_fdes(const struct comparison *c)
{
	const struct dwu_section *section = &c->cfi->section;
	Elf_Data data = { .d_buf = (void *)section->data,
			  .d_size = section->size };
	Dwarf_CFI_Entry entry;
	Dwarf_Off offset = 0;
	size_t count = 0;

	while (!dwarf_next_cfi(c->binary.file.header.e_ident, &data,
			       !section->debug_frame, offset, &offset, &entry))
		count += !dwarf_cfi_cie_p(&entry);
	return count;
}

static void compare_section(struct comparison *c)
{
	struct dwu_job job = binary_job(&c->binary, c->cfi);
	struct dwu_reader reader;
	enum dwu_error error;
	struct dwu_fde fde;
	size_t count = 0;

	job.no_red_zone = false;
	if (dwu_compile(&job, &c->table))
		die("%s: no table", c->binary.file.path);
	dwu_reader_init(&reader, &job.section);
	dwu_rows_init(&c->rows, &job.section);
	for (; dwu_reader_next(&reader, &fde, &error); count++)
		if (!error && cfi_span_at(c->cfi, fde.start))
			compare_fde(c, &fde);
	if (count < count_their_fdes(c)) {
		printf("differs: %s %s: libdw has more FDEs\n",
		       c->binary.file.path, c->cfi->name);
		c->nr_different++;
	}
	dwu_table_free(c->table);
}

static int find_nothing(Dwfl_Module *module, void **data, const char *name,
			Dwarf_Addr base, const char *file, const char *link,
			GElf_Word crc, char **path)
{
	return -1;
}

static void compare_binary(struct comparison *c)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_nothing,
		.section_address = dwfl_offline_section_address,
	};
	struct binary *b = &c->binary;
	Elf *elf = b->file.elf;
	Dwarf *dwarf = NULL;
	Dwfl *dwfl = NULL;
	Dwarf_Addr bias;

	if (b->file.header.e_type == ET_REL && b->nr_cfi) {
		dwfl = must(dwfl_begin(&callbacks));
		c->module = dwfl_report_offline(dwfl, "", b->file.path,
						dup(b->file.fd));
		dwfl_report_end(dwfl, NULL, NULL);
		elf = dwfl_module_getelf(c->module, &bias);
		if (!elf)
			die("%s: %s", b->file.path, dwfl_errmsg(-1));
	}
	for (c->cfi = b->cfi; c->cfi < b->cfi + b->nr_cfi; c->cfi++) {
		if (dwfl && !c->cfi->section.debug_frame)
			continue;
		if (c->cfi->section.debug_frame)
			dwarf = dwarf_begin_elf(b->debug.elf ?: elf,
						DWARF_C_READ, NULL);
		c->theirs = dwarf ? dwarf_getcfi(dwarf) : dwarf_getcfi_elf(elf);
		compare_section(c);
		if (dwarf)
			dwarf_end(dwarf);
		else
			dwarf_cfi_end(c->theirs);
	}
	dwfl_end(dwfl);
}

int main(int argc, char **argv)
{
	elf_version(EV_CURRENT);
	for (int i = 1; i < argc; i++) {
		struct comparison *c = xcalloc(1, sizeof(*c));

		if (binary_open(&c->binary, argv[i]))
			compare_binary(c);
		printf("%llu %llu %llu %s\n", c->nr_rows, c->nr_different,
		       c->nr_refused, argv[i]);
		binary_close(&c->binary);
		free(c);
	}
	return 0;
}
