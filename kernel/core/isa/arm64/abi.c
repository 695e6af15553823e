// SPDX-License-Identifier: GPL-2.0
#include "core/isa/abi.h"

const struct dwu_abi dwu_abi_arm64 = {
	.name = "arm64",
	.machine = EM_AARCH64,
	.word_size = 8,
	.nr_regs = 32,
	.sp = 31,
	.fp = 29,
	.pc = 32,
	.signs_ra = true,
	/* x19-x29 */
	.callee_saved = GENMASK_ULL(29, 19),
	.link = 30,
	.insn_align = 4,
	.max_call_size = 4,
};
