// SPDX-License-Identifier: GPL-2.0
/* Fuzzes walks: the stack, the registers, the code and its CFI are all input. */
#include "inputs.h"

static unsigned long unpack(u16 word)
{
	unsigned long value = word & WORD_VALUE;

	switch (word & ~WORD_VALUE) {
	case WORD_NUMBER:
		return value;
	case WORD_CODE:
		return CODE + value % (TEXT_SIZE + 1);
	case WORD_JIT:
		return JIT + value % (TEXT_SIZE + 1);
	case WORD_STACK:
		return STACK + value % (WALK_STACK_WORDS + 4) * 8;
	case WORD_STACK_BYTES:
		return STACK + value - 16;
	case WORD_NEGATIVE:
		return -value;
	}
	return STACK + (value << 12);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct dwu_span span = { CODE, TEXT_SIZE, CODE };
	unsigned long stack[WALK_STACK_WORDS];
	struct task task = { .stack = stack, .stack_words = WALK_STACK_WORDS };
	struct dwu_job job = { .spans = &span, .nr_spans = 1 };
	struct dwu_table *table;
	struct walk_input in;

	if (size < sizeof(in))
		return 0;
	memcpy(&in, data, sizeof(in));
	job.no_red_zone = in.no_red_zone;
	job.section = (struct dwu_section){
		.abi = &TASK_ABI,
		.data = data + sizeof(in),
		.size = size - sizeof(in),
		.addr = CFI_ADDR,
	};
	if (dwu_compile(&job, &table))
		return 0;

	for (size_t i = 0; i < TEXT_SIZE; i += WALK_TEXT_SIZE)
		memcpy(task.text + i, in.text, WALK_TEXT_SIZE);
	for (size_t i = 0; i < WALK_STACK_WORDS; i++)
		stack[i] = unpack(in.stack[i]);
	for (size_t i = 0; i < TASK_ABI.nr_regs; i++)
		task.regs.r[i] = unpack(in.regs[i]);
	task.regs.r[TASK_ABI.sp] = STACK + in.sp * 4;
	task.regs.known = in.known;
	task.pc = unpack(in.pc);
	task.pc_is_return_address = in.pc_is_return_address;
	task.reads_code = !in.no_guesses;
	task.is_sampled = in.known & 1;
	task.jit_awaits_table = in.known & 2;
	task.table = table;

	task_trace(&task);
	dwu_table_free(table);
	return 0;
}
