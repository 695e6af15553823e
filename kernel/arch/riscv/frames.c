// SPDX-License-Identifier: GPL-2.0
/* The registers that the kernel saves, and its exception frames. */
#include "arch/arch.h"

/* The trap handler makes its calls within this many bytes of its start. */
#define HANDLER_SIZE 1024
#define REGS_SIZE ALIGN(sizeof(struct pt_regs), STACK_ALIGN)

/* struct pt_regs has the PC in the place of x0, and the rest in order. */
void dwu_arch_regs_from_regs(struct dwu_regs *to, const struct pt_regs *regs)
{
	const unsigned long *words = (const unsigned long *)regs;

	to->r[0] = 0;
	for (int reg = 1; reg < DWU_NR_REGS; reg++)
		to->r[reg] = READ_ONCE_NOCHECK(words[reg]);
	to->known = U32_MAX;
}

void dwu_arch_regs_from_saved(struct dwu_regs *to,
			      const struct dwu_saved *saved)
{
	for (int i = 0; i < ARRAY_SIZE(saved->s); i++)
		to->r[i < 2 ? 8 + i : 16 + i] = READ_ONCE_NOCHECK(saved->s[i]);
	to->known = dwu_abi_riscv.callee_saved;
}

bool dwu_arch_is_outermost(struct dwu_kwalk *kw)
{
	const struct dwu_frame *at = &kw->walk.at;

	return at->sp - (unsigned long)task_pt_regs(kw->task) <= REGS_SIZE;
}

/* The handler makes no frame record, and calls with SP at its pt_regs. */
const struct pt_regs *dwu_arch_exception_regs(struct dwu_kwalk *kw)
{
	const struct dwu_frame *at = &kw->walk.at;
	const struct pt_regs *regs = (const struct pt_regs *)at->sp;

	if (at->exact || at->pc - csr_read(CSR_TVEC) >= HANDLER_SIZE ||
	    !dwu_link_is_on_stack(kw, at->sp, sizeof(*regs)) ||
	    !(READ_ONCE_NOCHECK(regs->status) & SR_PP))
		return NULL;
	return regs;
}
