// SPDX-License-Identifier: GPL-2.0
#include "core/isa/fields.h"
#include "core/isa/riscv/riscv.h"

/* "li a7, __NR_rt_sigreturn; ecall" */
static bool is_trampoline(struct dwu_text *text, unsigned long pc, bool exact)
{
	return dwu_is_at_syscall(text, pc, exact, "\x93\x08\xb0\x08\x73\0\0\0");
}

/* SP points at a siginfo_t, which a struct ucontext follows. */
static const struct dwu_signal_frame signal_frame = {
	.is_trampoline = is_trampoline,
	.offset = 304,
	.count = 32,
	.order = { DWU_SIGNAL_PC,
		   1,
		   2,
		   3,
		   4,
		   5,
		   6,
		   7,
		   8,
		   9,
		   10,
		   11,
		   12,
		   13,
		   14,
		   15,
		   16,
		   17,
		   18,
		   19,
		   20,
		   21,
		   22,
		   23,
		   24,
		   25,
		   26,
		   27,
		   28,
		   29,
		   30,
		   31 },
};

const struct dwu_abi dwu_abi_riscv = {
	.name = "riscv64",
	.machine = EM_RISCV,
	.word_size = 8,
	.nr_regs = 32,
	.sp = DWU_RISCV_SP,
	.fp = DWU_RISCV_FP,
	.pc = DWU_NO_REG,
	/* s0-s11 */
	.callee_saved = GENMASK_ULL(9, 8) | GENMASK_ULL(27, 18),
	.result = 10, /* a0 */
	.link = DWU_RISCV_RA,
	.insn_align = 2,
	.call_sizes = { 4, 2 },
	.record = -16,
	.record_ends_frame = true,
	/* Even the C library may have neither CFI nor frame pointers. */
	.work_shift = 4,
	.decode = dwu_riscv_decode,
	.signal = &signal_frame,
};
