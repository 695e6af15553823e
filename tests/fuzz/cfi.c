// SPDX-License-Identifier: GPL-2.0
/* Fuzzes the decoder, the compiler and the evaluator, for every target. */
#include <assert.h>

#include "core/source/dwarf/expr.h"
#include "inputs.h"
#include "support/oracle.h"

static bool get_register(void *ctx, u64 reg, u64 *value)
{
	*value = reg * 0x0123456789abcdef;
	return reg < 20;
}

static bool get_memory(void *ctx, u64 addr, unsigned int size, u64 *value)
{
	const struct dwu_abi *abi = ctx;

	assert(size && !(size & (size - 1)) && size <= abi->word_size);
	assert(abi->word_size == 8 || addr <= U32_MAX);
	*value = ~addr >> (64 - 8 * size);
	return addr % 3;
}

static void evaluate(const struct dwu_section *section, bool push_cfa)
{
	unsigned int steps = 256;
	const struct dwu_expr_env env = {
		.reg = get_register,
		.read = get_memory,
		.ctx = (void *)section->abi,
		.steps = &steps,
		.addr_size = section->abi->word_size,
	};
	struct dwu_cursor code =
		dwu_cursor(section->data, section->size, section->big_endian);
	u64 cfa = STACK, result;

	if (!dwu_expr_eval(&env, code, push_cfa ? &cfa : NULL, &result))
		assert(env.addr_size == 8 || result <= U32_MAX);
	assert(steps <= 256);
}

/* Distrusts stripes of the code, which are narrow only near its start. */
static bool trusts(void *ctx, const struct dwu_row *row, u64 start, u64 *end)
{
	u64 width = start < CODE + 64 ? 4 : 0x2000;

	if (*end - start > width - start % width)
		*end = start + width - start % width;
	return start / width % 3;
}

static void report(void *ctx, const struct dwu_fde *fde, enum dwu_error error)
{
	assert(error && !dwu_error_is_fatal(error) && *dwu_error_text(error));
	++*(u32 *)ctx;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* Out of order in the table, overlapping there, and at the very top. */
	static const struct dwu_span spans[] = {
		{ CODE, 0x9000, 0x300 },
		{ 0xa000, 0x400, 0 },
		{ U64_MAX - 0xff, 0xff, 0x9300 },
	};
	u8 flags = size ? data[0] : 0;
	u32 nr_reported = 0;
	const struct dwu_job job = {
		.section = {
			.abi = abis[flags & CFI_ABI],
			.data = data + !!size,
			.size = size - !!size,
			.addr = CFI_ADDR,
			.big_endian = flags & CFI_BIG_ENDIAN,
			.debug_frame = flags & CFI_DEBUG_FRAME,
		},
		.spans = spans,
		.nr_spans = ARRAY_SIZE(spans),
		.partial = flags & CFI_PARTIAL,
		.no_red_zone = flags & CFI_NO_RED_ZONE,
		.trusts = flags & CFI_DISTRUST ? trusts : NULL,
		.report = report,
		.ctx = &nr_reported,
	};
	struct dwu_table *table;
	enum dwu_error error;

	if (flags & CFI_EXPRESSION) {
		evaluate(&job.section, flags & CFI_DISTRUST);
		return 0;
	}

	error = dwu_compile(&job, &table);
	assert(!error || error == DWU_ERR_WORK);
	if (error)
		return 0;
	assert(table->nr_dropped == nr_reported);
	check_table(&job, table);
	dwu_table_free(table);
	return 0;
}
