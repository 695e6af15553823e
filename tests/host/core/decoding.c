// SPDX-License-Identifier: GPL-2.0
#include "decoding.h"

/* Code is put in the middle of some zeros. */
#define MARGIN 1024

struct memory {
	u8 bytes[3 * MARGIN];
	size_t size;
};

static unsigned int read_memory(void *ctx, unsigned long addr, void *buffer,
				unsigned int size)
{
	const struct memory *memory = ctx;

	if (addr >= memory->size)
		return 0;
	size = min_t(size_t, size, memory->size - addr);
	memcpy(buffer, memory->bytes + addr, size);
	return size;
}

static void describe(const struct dwu_insn *insn, char *at)
{
	static const char *const ops[] = {
		[DWU_OP_OTHER] = "other",   [DWU_OP_PADDING] = "padding",
		[DWU_OP_ADD] = "add",	    [DWU_OP_SUB] = "sub",
		[DWU_OP_LOAD] = "load",	    [DWU_OP_STORE] = "store",
		[DWU_OP_COPY] = "copy",	    [DWU_OP_BRANCH] = "branch",
		[DWU_OP_JUMP] = "jump",	    [DWU_OP_CALL] = "call",
		[DWU_OP_RETURN] = "return", [DWU_OP_TAIL_CALL] = "tail",
		[DWU_OP_SWITCH] = "switch", [DWU_OP_INDIRECT] = "indirect",
		[DWU_OP_STOP] = "stop",
	};

	at = stpcpy(at, ops[insn->op]);
	for (int i = 0; i < 2 && insn->regs[i] != DWU_NO_REG; i++)
		at += sprintf(at, "%c%d", i ? ',' : ' ', insn->regs[i]);
	if (insn->op > DWU_OP_PADDING && insn->op != DWU_OP_STOP) {
		at = stpcpy(at, " ");
		if (insn->base != DWU_NO_REG)
			at += sprintf(at, "r%d", insn->base);
		if (insn->index != DWU_NO_REG)
			at += sprintf(at, " r%d", insn->index);
		at += sprintf(at, "%+d", insn->offset);
	}
	if (insn->moved != DWU_NO_REG)
		at += sprintf(at, "; r%d=r%d%+d", insn->moved, insn->base,
			      insn->adjust);
	at = stpcpy(at, insn->delay ? "; delayed" : "");
	at = stpcpy(at, insn->clobbers ? ";" : "");
	for (u32 left = insn->clobbers; left; left &= left - 1)
		at += sprintf(at, " !%d", __builtin_ctz(left));
}

static unsigned int size_of(const struct dwu_abi *abi, u32 code)
{
	return abi == &dwu_abi_riscv && code % 4 == 3 ? 4 : abi->insn_align;
}

static void check_sample(const struct dwu_abi *abi, const struct sample *sample,
			 bool big_endian)
{
	struct memory memory = { .size = MARGIN };
	struct dwu_text text = { read_memory, &memory, big_endian };
	struct dwu_insn insn;
	unsigned long pc = 0;
	char meaning[256];

	for (unsigned int i = 0; i < ARRAY_SIZE(sample->code); i++) {
		unsigned int size = size_of(abi, sample->code[i]);

		if (i == sample->at)
			pc = memory.size;
		for (unsigned int byte = 0; byte < size; byte++)
			memory.bytes[memory.size++] = sample->code[i] >>
						      8 * (byte ^ big_endian);
	}
	assert_true(abi->decode(&text, pc, &insn));
	assert_int_equal(insn.size, size_of(abi, sample->code[sample->at]));
	describe(&insn, meaning);
	if (strcmp(meaning, sample->meaning))
		fail_msg("%s: \"%s\", not \"%s\"", sample->source, meaning,
			 sample->meaning);

	/* Its last byte may be on a page that cannot be read. */
	memory.size = pc + insn.size - 1;
	text.size = 0;
	assert_false(abi->decode(&text, pc, &insn));
}

void check_samples(const struct dwu_abi *abi, const struct sample *samples,
		   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		check_sample(abi, &samples[i], false);
		if (abi == &dwu_abi_sh)
			check_sample(abi, &samples[i], true);
	}
}

/* A handler returns to the first instruction. A sample can be up to the end. */
void check_trampoline(const struct dwu_abi *abi, u32 first, u32 second)
{
	struct memory memory = { .size = sizeof(memory.bytes) };
	struct dwu_text text = { read_memory, &memory };

	memcpy(memory.bytes + MARGIN, (u32[]){ first, second }, 8);
	for (int at = -4; at <= 12; at += 4) {
		assert_int_equal(abi->signal->is_trampoline(&text, MARGIN + at,
							    false),
				 at == 0);
		assert_int_equal(abi->signal->is_trampoline(&text, MARGIN + at,
							    true),
				 at >= 0 && at <= 8);
	}
}

struct dwu_code_rule arm64_rule(const u32 *code, size_t size, unsigned int at,
				bool exact)
{
	struct memory memory = { .size = sizeof(memory.bytes) };
	static struct dwu_code_reader reader;
	struct dwu_code_rule rule;

	memcpy(memory.bytes + MARGIN, code, size);
	dwu_code_reader_init(&reader, &dwu_abi_arm64, read_memory, &memory);
	reader.options.generated = true;
	dwu_read_rule(&reader, MARGIN + 4 * at, exact, DWU_SAMPLE_SEARCH_WORK,
		      &rule);
	return rule;
}
