// SPDX-License-Identifier: GPL-2.0
#include "core/isa/x86/x86.h"

/* "mov $__NR_rt_sigreturn, %rax; syscall", or the same with %eax */
static bool is_sigreturn(struct dwu_text *text, unsigned long pc)
{
	return dwu_text_is(text, pc, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) ||
	       dwu_text_is(text, pc, "\xb8\x0f\0\0\0\x0f\x05", 7);
}

static bool is_trampoline(struct dwu_text *text, unsigned long pc, bool exact)
{
	/* During the system call, the PC is just past the trampoline. */
	if (exact && (is_sigreturn(text, pc - 9) ||
		      is_sigreturn(text, pc - 7) || is_sigreturn(text, pc - 5)))
		return true;
	return is_sigreturn(text, pc);
}

/* SP points at a struct ucontext. */
static const struct dwu_signal_frame signal_frame = {
	.is_trampoline = is_trampoline,
	.offset = 40,
	.count = 17,
	.order = { 8, 9, 10, 11, 12, 13, 14, 15, DWU_RDI, DWU_RSI, DWU_RBP,
		   DWU_RBX, DWU_RDX, DWU_RAX, DWU_RCX, DWU_RSP, DWU_SIGNAL_PC },
};

const struct dwu_abi dwu_abi_x86 = {
	.name = "x86-64",
	.machine = EM_X86_64,
	.word_size = 8,
	.nr_regs = 16,
	.sp = DWU_RSP,
	.fp = DWU_RBP,
	.pc = 16,
	.callee_saved = BIT_ULL(DWU_RBX) | BIT_ULL(DWU_RBP) |
			GENMASK_ULL(15, 12),
	.result = DWU_RAX,
	.link = DWU_NO_REG,
	.insn_align = 1,
	.call_sizes = { 5, 2, 3, 6, 7, 4 },
	.record_ends_frame = true,
	.decode = dwu_x86_decode,
	.find_prologue = dwu_x86_find_prologue,
	.signal = &signal_frame,
};
