// SPDX-License-Identifier: GPL-2.0
#include "core/isa/sh/sh.h"

const struct dwu_abi dwu_abi_sh = {
	.name = "sh",
	.machine = EM_SH,
	.word_size = 4,
	.nr_regs = 18,
	.sp = DWU_SH_SP,
	.fp = DWU_SH_FP,
	.pc = 16,
	/* r8-r14 */
	.callee_saved = GENMASK_ULL(14, 8),
	.result = 0, /* r0 */
	.link = DWU_SH_PR,
	.insn_align = 2,
	.call_sizes = { 4 },
	.decode = dwu_sh_decode,
};
