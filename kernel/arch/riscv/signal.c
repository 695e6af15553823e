// SPDX-License-Identifier: GPL-2.0
/* Signal frames, whose trampoline's CFI says no more than that it is one. */
#include "arch/common/link.h"

/* From SP: past the siginfo, to the ucontext's PC and x1-x31. */
#define SAVED_REGS 304

bool dwu_arch_is_sigreturn(struct dwu_walk *w, unsigned long pc)
{
	/* "li a7, __NR_rt_sigreturn; ecall" */
	static const u16 parcels[] = { 0x0893, 0x08b0, 0x0073, 0x0000 };
	unsigned long code;

	for (int i = 0; i < ARRAY_SIZE(parcels); i++)
		if (!w->ops->read(w, pc + 2 * i, 2, &code) ||
		    code != parcels[i])
			return false;
	return true;
}

bool dwu_arch_by_signal_frame(struct dwu_walk *w, struct dwu_frame *caller,
			      struct dwu_regs *regs)
{
	unsigned long addr = w->at.sp + SAVED_REGS, pc = w->at.pc;

	if (w->at.sp_is_bound)
		return false;
	if (!dwu_arch_is_sigreturn(w, pc) &&
	    !(w->at.exact && (dwu_arch_is_sigreturn(w, pc - 4) ||
			      dwu_arch_is_sigreturn(w, pc - 8))))
		return false;

	for (int reg = 0; reg < DWU_NR_REGS; reg++, addr += DWU_LINK_WORD)
		if (!dwu_read_word(w, addr, &regs->r[reg]))
			return false;
	caller->pc = regs->r[0];
	caller->sp = regs->r[DWU_LINK_SP];
	caller->fp = regs->r[DWU_LINK_FP];
	caller->exact = true;
	regs->r[0] = 0;
	regs->known = U32_MAX;
	return true;
}
