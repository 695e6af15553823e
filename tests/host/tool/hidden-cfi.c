// SPDX-License-Identifier: GPL-2.0
/*
 * hidden-cfi FILE [STRIDE [-v]]
 *
 * Holds the rules that are read from a file's machine code against its CFI, at
 * every STRIDE-th instruction that has CFI, for any architecture with a decoder.
 * Prints the counts as JSON, after each wrong or missing answer if -v is given.
 */
#include <stdio.h>

#include "core/code/reader.h"
#include "file/binary.h"

enum verdict {
	RIGHT,
	/* The two name different registers, so only a run could compare them. */
	OTHER_BASE,
	NO_ANSWER,
	WRONG,
	NR_VERDICTS
};

static const char *const names[] = { "right", "other_base", "no_answer",
				     "wrong" };
static struct binary binary;
static struct dwu_code_reader reader;
static unsigned long counts[NR_VERDICTS], decoded;
static bool verbose;

static unsigned int read_code(void *ctx, unsigned long addr, void *buffer,
			      unsigned int size)
{
	const struct code *code = binary_code_at(&binary, addr);

	if (!code || !code->bytes)
		return 0;
	size = min_t(u64, size, code->addr + code->size - addr);
	memcpy(buffer, code->bytes + (addr - code->addr), size);
	return size;
}

static struct dwu_column cfi_column(const struct dwu_table *table,
				    const struct dwu_rule *rule,
				    unsigned int column)
{
	const struct dwu_save *save;

	dwu_for_each_save(save, table, rule)
		if (save->column == column)
			return (struct dwu_column){ .how = save->how,
						    .value = save->value };
	return (struct dwu_column){ .how = DWU_SAME };
}

/*
 * Early in a prologue and late in an epilogue a value is both in its register
 * and in its slot. So only two slots, or two registers, can contradict.
 */
static bool contradicts(struct dwu_column ours, struct dwu_column cfi)
{
	return ours.how == cfi.how && ours.value != cfi.value;
}

/*
 * A prologue that sets FP gives a rule that is based on FP, where CFI may keep
 * to SP. But the path from the prologue knows both, so they can be compared.
 */
static enum verdict judge_by_sp(const struct dwu_abi *abi,
				const struct dwu_rule *cfi)
{
	union dwu_value sp = reader.regs[abi->sp];
	int pushed = abi->link == DWU_NO_REG ? abi->word_size : 0;

	if (sp.root != abi->sp || sp.form)
		return OTHER_BASE;
	return cfi->cfa_offset == pushed - sp.offset ? RIGHT : WRONG;
}

static enum verdict judge(const struct dwu_table *table,
			  const struct dwu_rule *cfi,
			  const struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = table->abi;

	/* A walk uses a frame record only after checks that need a stack. */
	if (!rule->method || rule->method == DWU_BY_RECORD)
		return NO_ANSWER;
	if (contradicts(dwu_code_column(abi, rule, DWU_COLUMN_RA),
			cfi_column(table, cfi, DWU_COLUMN_RA)) ||
	    contradicts(dwu_code_column(abi, rule, abi->fp),
			cfi_column(table, cfi, abi->fp)))
		return WRONG;
	if (rule->method == DWU_BY_PROLOGUE && rule->cfa_reg == abi->fp &&
	    !cfi->cfa_is_expr && cfi->cfa_reg == abi->sp)
		return judge_by_sp(abi, cfi);
	if (cfi->cfa_is_expr || rule->flags & DWU_CODE_CFA_SAVED ||
	    cfi->cfa_reg != rule->cfa_reg)
		return OTHER_BASE;
	return cfi->cfa_offset == rule->cfa_offset ? RIGHT : WRONG;
}

static void compare_at(const struct dwu_table *table,
		       const struct dwu_rule *cfi, u64 addr)
{
	struct dwu_code_rule rule = {};
	enum verdict verdict;
	struct place place;

	dwu_read_rule(&reader, addr, true, DWU_MAX_FRAME_INSNS, &rule);
	decoded += DWU_MAX_FRAME_INSNS - reader.budget;
	verdict = judge(table, cfi, &rule);
	counts[verdict]++;
	if (!verbose || verdict == RIGHT)
		return;
	place = binary_place(&binary, addr);
	printf("%s %llx %s+%llx: method %d, r%d%+d; CFI has r%d%+d\n",
	       names[verdict], addr, place.name, place.offset, rule.method,
	       rule.cfa_reg, rule.cfa_offset, cfi->cfa_reg, cfi->cfa_offset);
}

/*
 * SuperH keeps constants between the blocks of a function. So what follows a
 * jump counts as code only if a branch leads there, or if it opens a frame.
 */
static bool is_sh_code(const struct dwu_abi *abi, const struct dwu_insn *insn,
		       const struct dwu_rule *cfi, bool is_target)
{
	return is_target || (insn->op == DWU_OP_STORE &&
			     insn->moved == abi->sp && !cfi->cfa_offset);
}

static void compare_code(const struct dwu_table *table, const struct code *code,
			 unsigned int stride)
{
	const struct dwu_abi *abi = table->abi;
	struct dwu_text text = reader.text;
	unsigned int number = 0;
	bool reachable = true;
	bool *targets = calloc(code->size, sizeof(*targets));
	struct dwu_insn insn;

	text.size = 0;
	for (u64 addr = code->addr; addr - code->addr < code->size;) {
		const struct dwu_span *span = cfi_span_at(binary.cfi, addr);
		const struct dwu_rule *cfi = &dwu_rule_no_cfi;

		if (span)
			cfi = dwu_table_lookup(table, addr - span->addr +
							      span->offset);
		if (cfi->kind == DWU_RULE_NO_CFI ||
		    !abi->decode(&text, addr, &insn)) {
			addr += abi->insn_align;
			continue;
		}
		/* No sample lands in a delay slot, or in padding after a jump. */
		if (abi->machine == EM_SH)
			reachable |= is_sh_code(abi, &insn, cfi,
						targets[addr - code->addr]);
		else if (insn.op != DWU_OP_PADDING)
			reachable = true;
		if (reachable &&
		    (insn.op == DWU_OP_BRANCH || insn.op == DWU_OP_JUMP) &&
		    addr + insn.offset - code->addr < code->size)
			targets[addr + insn.offset - code->addr] = true;
		if (reachable && cfi->kind <= DWU_RULE_GENERAL &&
		    !cfi->signal && !(number++ % stride))
			compare_at(table, cfi, addr);
		if (insn.op == DWU_OP_JUMP || insn.op >= DWU_OP_RETURN)
			reachable = false;
		addr += insn.size + insn.delay;
	}
	free(targets);
}

int main(int argc, char **argv)
{
	struct dwu_table *table;
	struct dwu_job job;

	elf_version(EV_CURRENT);
	if (argc < 2 || !binary_open(&binary, argv[1]) || !binary.nr_cfi ||
	    !binary.file.abi->decode)
		return 2;
	job = binary_job(&binary, binary.cfi);
	if (dwu_compile(&job, &table))
		return 2;
	verbose = argc > 3;
	dwu_code_reader_init(&reader, binary.file.abi, read_code, NULL);
	reader.text.big_endian = elf_file_big_endian(&binary.file);

	for (size_t i = 0; i < binary.nr_code; i++)
		compare_code(table, &binary.code[i],
			     argc > 2 ? atoi(argv[2]) : 1);
	printf("{");
	for (int i = 0; i < NR_VERDICTS; i++)
		printf("\"%s\": %lu, ", names[i], counts[i]);
	printf("\"decoded\": %lu}\n", decoded);
	return 0;
}
