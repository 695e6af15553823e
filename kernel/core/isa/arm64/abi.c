// SPDX-License-Identifier: GPL-2.0
#include "core/isa/arm64/arm64.h"
#include "core/isa/fields.h"

/* "mov x8, #__NR_rt_sigreturn; svc #0" */
static bool is_trampoline(struct dwu_text *text, unsigned long pc, bool exact)
{
	return dwu_is_at_syscall(text, pc, exact,
				 "\x68\x11\x80\xd2\x01\0\0\xd4");
}

/* SP points at a siginfo_t, which a struct ucontext follows. */
static const struct dwu_signal_frame signal_frame = {
	.is_trampoline = is_trampoline,
	.offset = 312,
	.count = 33,
	.order = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
		   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
		   22, 23, 24, 25, 26, 27, 28, 29, 30, 31, DWU_SIGNAL_PC },
};

const struct dwu_abi dwu_abi_arm64 = {
	.name = "arm64",
	.machine = EM_AARCH64,
	.word_size = 8,
	.nr_regs = 32,
	.sp = DWU_ARM64_SP,
	.fp = DWU_ARM64_FP,
	.pc = 32,
	.signs_ra = true,
	/* x19-x29 */
	.callee_saved = GENMASK_ULL(29, 19),
	.result = 0, /* x0 */
	.link = DWU_ARM64_LR,
	.insn_align = 4,
	.call_sizes = { 4 },
	.decode = dwu_arm64_decode,
	.signal = &signal_frame,
};
