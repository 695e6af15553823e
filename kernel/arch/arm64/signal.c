// SPDX-License-Identifier: GPL-2.0
/* Signal frames, whose trampoline has no CFI. */
#include "arch/common/link.h"

#define MOV_X8_RT_SIGRETURN 0xd2801168
#define SVC_0 0xd4000001

/* From SP: past the siginfo, to the ucontext's x0-x30, SP and PC. */
#define SAVED_REGS 312

bool dwu_arch_is_sigreturn(struct dwu_walk *w, unsigned long pc)
{
	unsigned long code;

	return w->ops->read(w, pc, 4, &code) && code == MOV_X8_RT_SIGRETURN &&
	       w->ops->read(w, pc + 4, 4, &code) && code == SVC_0;
}

bool dwu_arch_by_signal_frame(struct dwu_walk *w, struct dwu_frame *caller,
			      struct dwu_regs *regs)
{
	unsigned long addr = w->at.sp + SAVED_REGS, pc = w->at.pc, fp;

	if (!dwu_arch_is_sigreturn(w, pc) &&
	    !(w->at.exact && (dwu_arch_is_sigreturn(w, pc - 4) ||
			      dwu_arch_is_sigreturn(w, pc - 8))))
		return false;

	for (int reg = 0; reg <= DWU_LINK_SP; reg++, addr += DWU_LINK_WORD)
		if (!dwu_read_word(w, addr, &regs->r[reg]))
			return false;
	/* The kernel also makes a frame record, which can confirm a vague SP. */
	if (w->at.sp_is_bound &&
	    (!dwu_read_word(w, w->at.fp, &fp) || fp != regs->r[DWU_LINK_FP]))
		return false;
	if (!dwu_read_word(w, addr, &caller->pc))
		return false;

	regs->known = U32_MAX;
	caller->sp = regs->r[DWU_LINK_SP];
	caller->fp = regs->r[DWU_LINK_FP];
	caller->exact = true;
	return true;
}
