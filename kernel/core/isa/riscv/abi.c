// SPDX-License-Identifier: GPL-2.0
#include "core/isa/abi.h"

const struct dwu_abi dwu_abi_riscv = {
	.name = "riscv64",
	.machine = EM_RISCV,
	.word_size = 8,
	.nr_regs = 32,
	.sp = 2,
	.fp = 8,
	.pc = DWU_NO_REG,
	/* s0-s11 */
	.callee_saved = GENMASK_ULL(9, 8) | GENMASK_ULL(27, 18),
	.link = 1,
	.insn_align = 2,
	.max_call_size = 4,
	.record = -16,
	.record_ends_frame = true,
};
