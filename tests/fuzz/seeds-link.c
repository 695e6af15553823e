// SPDX-License-Identifier: GPL-2.0
/* First inputs for walks on arm64 and RISC-V. */
#include "seeds.h"

/* Each function has a call that ends here. */
#define RETURN 12
#define NR_IDIOMS 4

struct machine {
	const char *fuzzer;
	const struct dwu_abi *abi;
	u8 lr;
	/* In words, from a frame record to where FP points. */
	u8 fp_bias;
	u32 call;
	u32 idioms[NR_IDIOMS][FUNCTION / 4];
};

static const struct machine arm64 = {
	.fuzzer = "walk-arm64",
	.abi = &dwu_abi_arm64,
	.lr = 30,
	.call = 0xd63f0000,
	/* stp; mov x29, sp; blr; cbz; ldp; ret */
	.idioms[0] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xb4000020,
		       0xa8c17bfd, 0xd65f03c0 },
	/* sub sp; str x30; blr; ldr x30; add sp; b */
	.idioms[1] = { 0xd10043ff, 0xf90007fe, 0xd63f0000, 0xf94007fe,
		       0x910043ff, 0x17fffff0 },
	/* A PLT's header */
	.idioms[2] = { 0xa9bf7bf0, 0x90000010, 0xf9400211, 0x91000210,
		       0xd61f0220 },
	/* The signal trampoline */
	.idioms[3] = { 0xd2801168, 0xd4000001 },
};

static const struct machine riscv = {
	.fuzzer = "walk-riscv",
	.abi = &dwu_abi_riscv,
	.lr = 1,
	.fp_bias = 2,
	.call = 0x000500e7,
	/* addi sp; sd ra; jalr; ld ra; addi sp; ret */
	.idioms[0] = { 0xff010113, 0x00113423, 0x000500e7, 0x00813083,
		       0x01010113, 0x00008067 },
	/* The same, compressed, with FP set and no way out */
	.idioms[1] = { 0xe4061141, 0x0800e022, 0x000500e7, 0x8782c111 },
	/* A PLT's entry */
	.idioms[2] = { 0x00000e17, 0x000e3e03, 0x000e0367 },
	/* The signal trampoline */
	.idioms[3] = { 0x08b00893, 0x00000073 },
};

/* Three functions with CFI and one without, in frames of two words. */
static void seed(const struct machine *m, size_t idiom, u16 pc)
{
	const struct ops entry = OPS(DW_CFA_def_cfa, m->abi->sp, 0);
	struct walk_input in = { .known = U32_MAX, .pc = pc };
	struct cfi cfi;

	in.regs[m->lr] = WORD_CODE + RETURN;
	in.regs[m->abi->fp] = WORD_STACK + m->fp_bias;
	for (size_t i = 0; i < WALK_STACK_WORDS; i += 2) {
		in.stack[i] = WORD_STACK + i + 2 + m->fp_bias;
		in.stack[i + 1] = WORD_CODE + i / 2 % 4 * FUNCTION + RETURN;
	}
	for (size_t i = 0; i < WALK_TEXT_SIZE; i += FUNCTION)
		memcpy(in.text + i + RETURN - 4, &m->call, sizeof(m->call));
	memcpy(in.text + 3 * FUNCTION, m->idioms[idiom], FUNCTION);

	cfi_init(&cfi, m->abi);
	cfi.cie.augmentation = pc % 8 && idiom % 2 ? "zRS" : "zR";
	cfi.cie.ra_column = m->lr;
	cfi.cie.program = entry;
	cfi_add_cie(&cfi);
	for (size_t i = 0; i < 3; i++)
		cfi_add_fde(&cfi, CODE + i * FUNCTION, FUNCTION,
			    OPS(ADVANCE(4), CFA_OFFSET(16),
				SAVED(m->abi->fp, 2), SAVED(m->lr, 1)));
	save(m->fuzzer, WHOLE(in), as_ops(&cfi.out));
	cfi_deinit(&cfi);
}

static void seed_idioms(const struct machine *m)
{
	for (size_t idiom = 0; idiom < NR_IDIOMS; idiom++)
		for (size_t offset = 0; offset < 16; offset += 4)
			seed(m, idiom, WORD_CODE + 3 * FUNCTION + offset);
}

void seed_link_walks(void)
{
	seed_idioms(&arm64);
	seed_idioms(&riscv);
}
