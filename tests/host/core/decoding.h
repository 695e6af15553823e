/* SPDX-License-Identifier: GPL-2.0 */
/* For the tests of the decoders whose instructions are 2 or 4 bytes long. */
#ifndef DECODING_H
#define DECODING_H

#include "core/code/reader.h"
#include "unit.h"

/**
 * struct sample - an instruction, and those around it that matter
 * @source: what GNU as was given
 * @code: what it made of each instruction
 * @meaning: as in "store 29,30 r31-48; r31=r31-48; !0": the operation, its
 *	registers and its address, then the base's move, and what it clobbers
 * @at: which of @code is decoded
 */
struct sample {
	const char *source;
	u32 code[5];
	const char *meaning;
	unsigned int at;
};

void check_samples(const struct dwu_abi *abi, const struct sample *samples,
		   size_t count);
void check_trampoline(const struct dwu_abi *abi, u32 first, u32 second);
/* Reads the rule at instruction number @at of this arm64 code, as in a JIT's. */
struct dwu_code_rule arm64_rule(const u32 *code, size_t size, unsigned int at,
				bool exact);

#endif /* DECODING_H */
