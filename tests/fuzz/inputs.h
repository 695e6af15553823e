/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzers take their bytes to be. */
#ifndef INPUTS_H
#define INPUTS_H

#include "support/task.h"

/* fuzz-cfi: a byte of these flags, then a section. */
enum {
	CFI_ABI = 0x03,
	CFI_BIG_ENDIAN = 0x04,
	CFI_DEBUG_FRAME = 0x08,
	CFI_PARTIAL = 0x10,
	CFI_NO_RED_ZONE = 0x20,
	CFI_DISTRUST = 0x40,
	/* Or an expression in place of the section. */
	CFI_EXPRESSION = 0x80,
};

static const struct dwu_abi *const abis[] = { &dwu_abi_x86, &dwu_abi_arm64,
					      &dwu_abi_riscv, &dwu_abi_sh };

/*
 * fuzz-load: an ELF file, if it begins like one. Else a struct dwunwind_load,
 * followed by its spans, its distrusted ranges and its CFI.
 */

/*
 * fuzz-walk-*: the structure below, then .eh_frame. A word is packed in 16 bits,
 * so that most of its values point at something.
 */
enum {
	WORD_VALUE = 0x1fff,
	WORD_NUMBER = 0x0000,
	WORD_CODE = 0x2000,
	WORD_JIT = 0x4000,
	WORD_STACK = 0x6000, /* in words */
	WORD_STACK_BYTES = 0x8000,
	WORD_NEGATIVE = 0xa000,
	WORD_HIGH = 0xc000,
};

#define WALK_STACK_WORDS 96
#define WALK_TEXT_SIZE 128

struct walk_input {
	u8 no_guesses : 1;
	u8 pc_is_return_address : 1;
	u8 no_red_zone : 1;
	u8 sp;
	u16 pc;
	u32 known;
	u16 regs[DWU_NR_REGS];
	u16 stack[WALK_STACK_WORDS];
	/* Repeated, to fill the task's code. */
	u8 text[WALK_TEXT_SIZE];
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif /* INPUTS_H */
