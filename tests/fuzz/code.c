// SPDX-License-Identifier: GPL-2.0
/* Fuzzes the reader and each decoder: three bytes of choices, and then code. */
#include <assert.h>

#include "core/code/reader.h"
#include "inputs.h"

#define START 0x10000

static const u8 *text;
static size_t text_size;
static unsigned int nr_reads;

static unsigned int read_code(void *ctx, unsigned long addr, void *buffer,
			      unsigned int size)
{
	nr_reads++;
	if (addr - START >= text_size)
		return 0;
	size = min_t(size_t, size, text_size - (addr - START));
	memcpy(buffer, text + (addr - START), size);
	return size;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct dwu_code_reader reader;
	struct dwu_code_rule rule, again;
	const struct dwu_abi *abi;
	unsigned long pc, target;
	bool exact;
	int budget;

	if (size < 4)
		return 0;
	text = data + 3;
	text_size = size - 3;
	abi = abis[data[0] % ARRAY_SIZE(abis)];
	exact = data[0] & 0x10;
	budget = DWU_MAX_FRAME_INSNS >> (data[0] >> 5);
	pc = START + (data[1] | data[2] << 8) % text_size;

	dwu_code_reader_init(&reader, abi, read_code, NULL);
	reader.options.generated = data[0] & 8;
	nr_reads = 0;
	dwu_read_rule(&reader, pc, exact, budget, &rule);
	assert(reader.budget > -DWU_SAMPLE_SEARCH_WORK);
	assert(nr_reads <= 4 * budget + 1024);
	if (rule.method) {
		assert(rule.cfa_reg < abi->nr_regs);
		assert(rule.flags & DWU_CODE_RA_IN_REG ?
			       rule.ra >= 0 && rule.ra < abi->nr_regs :
			       rule.ra < 0 || reader.options.generated);
		for (unsigned int column = 0; column < DWU_NR_COLUMNS; column++)
			dwu_code_column(abi, &rule, column);
		assert(dwu_rule_extent(&reader, pc, pc + 64, &rule) - pc <= 64);
	}

	/* Nothing that an earlier search left behind may matter. */
	dwu_follows_call(&reader, pc, &target);
	reader.budget = budget;
	dwu_read_from_entry(&reader, START, pc, &again);
	dwu_read_rule(&reader, pc, exact, budget, &again);
	assert(!memcmp(&rule, &again, sizeof(rule)));
	return 0;
}
