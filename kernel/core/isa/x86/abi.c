// SPDX-License-Identifier: GPL-2.0
#include "core/isa/abi.h"

const struct dwu_abi dwu_abi_x86 = {
	.name = "x86-64",
	.machine = EM_X86_64,
	.word_size = 8,
	.nr_regs = 16,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	/* rbx, rbp, r12-r15 */
	.callee_saved = BIT_ULL(3) | BIT_ULL(6) | GENMASK_ULL(15, 12),
};
