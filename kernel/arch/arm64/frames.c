// SPDX-License-Identifier: GPL-2.0
/* The registers that the kernel saves, and its exception frames. */
#include "arch/arch.h"

void dwu_arch_regs_from_regs(struct dwu_regs *to, const struct pt_regs *regs)
{
	for (int i = 0; i < ARRAY_SIZE(regs->regs); i++)
		to->r[i] = READ_ONCE_NOCHECK(regs->regs[i]);
	to->known = GENMASK(ARRAY_SIZE(regs->regs) - 1, 0);
}

void dwu_arch_regs_from_saved(struct dwu_regs *to,
			      const struct dwu_saved *saved)
{
	const unsigned long *words = (const unsigned long *)saved;

	for (int reg = 19; reg <= 29; reg++)
		to->r[reg] = READ_ONCE_NOCHECK(words[reg - 19]);
	to->known = dwu_abi_arm64.callee_saved;
}

/* Entry code points FP at a frame record inside its struct pt_regs. */
static const struct pt_regs *regs_around(const struct dwu_frame *frame)
{
	return (void *)frame->fp - offsetof(struct pt_regs, stackframe);
}

bool dwu_arch_is_outermost(struct dwu_kwalk *kw)
{
	const struct dwu_walk *w = &kw->walk;

	/* A function that entry code called may not have its own record yet. */
	if (w->at.exact && w->at.sp < (unsigned long)regs_around(&w->at))
		return false;
	return regs_around(&w->at) == task_pt_regs(kw->task);
}

const struct pt_regs *dwu_arch_exception_regs(struct dwu_kwalk *kw)
{
	const struct dwu_frame *at = &kw->walk.at;
	const struct pt_regs *regs = regs_around(at);
	const unsigned long *record = (const unsigned long *)at->fp;
	unsigned long fp, pc;

	if (at->exact || (!at->sp_is_bound && at->sp > (unsigned long)regs) ||
	    !dwu_link_is_on_stack(kw, (unsigned long)regs, sizeof(*regs)))
		return NULL;
	fp = READ_ONCE_NOCHECK(record[0]);
	pc = READ_ONCE_NOCHECK(record[1]);

	/*
	 * The record repeats FP and the PC, or is empty in later kernels. A
	 * handler may have moved the PC, but then SP tells as much.
	 */
	if (!fp && !pc)
		return regs;
	if (fp != READ_ONCE_NOCHECK(regs->regs[29]))
		return NULL;
	if (pc == READ_ONCE_NOCHECK(regs->pc) ||
	    (!at->sp_is_bound && at->sp == (unsigned long)regs &&
	     READ_ONCE_NOCHECK(regs->sp) == (unsigned long)(regs + 1)))
		return regs;
	return NULL;
}
