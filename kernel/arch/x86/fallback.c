// SPDX-License-Identifier: GPL-2.0
/* Kernel frames that no rule can cross are left to the kernel's own method. */
#include <linux/kasan.h>

#include "arch/arch.h"
#include "compat/x86.h"

void dwu_arch_regs_from_regs(struct dwu_regs *to, const struct pt_regs *regs)
{
	const unsigned long values[] = {
		regs->ax,  regs->dx,  regs->cx,	 regs->bx,
		regs->si,  regs->di,  regs->bp,	 regs->sp,
		regs->r8,  regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15,
	};

	memcpy(to->r, values, sizeof(values));
	to->known = GENMASK(ARRAY_SIZE(values) - 1, 0);
}

void dwu_arch_regs_from_saved(struct dwu_regs *to,
			      const struct dwu_saved *saved)
{
	to->r[3] = READ_ONCE_NOCHECK(saved->frame.bx);
	to->r[6] = READ_ONCE_NOCHECK(saved->frame.bp);
	to->r[12] = READ_ONCE_NOCHECK(saved->frame.r12);
	to->r[13] = READ_ONCE_NOCHECK(saved->frame.r13);
	to->r[14] = READ_ONCE_NOCHECK(saved->frame.r14);
	to->r[15] = READ_ONCE_NOCHECK(saved->frame.r15);
	to->known = dwu_abi_x86.callee_saved;
}

bool dwu_arch_is_code(struct dwu_kwalk *kw, unsigned long pc)
{
	return dwu_kernel_text_address(pc);
}

#ifndef CONFIG_UNWINDER_ORC
/* A function that calls has its CFA in rbp, whatever inline assembly pushes. */
enum dwu_error dwu_arch_compile(struct dwu_job *job, const struct module *mod,
				struct dwu_table **table)
{
	return dwu_compile(job, table);
}
#endif

enum dwu_end dwu_arch_fallback(struct dwu_walk *w, struct dwu_frame *caller,
			       struct dwu_regs *regs)
{
	struct dwu_kwalk *kw = dwu_kwalk_of(w);
	struct pt_regs *saved = NULL;
	enum dwu_end end;

	if (dwu_arch_is_outermost(kw))
		return DWU_END_COMPLETE;

	/*
	 * Another task can run again, and put a redzone where its registers
	 * were saved. The kernel's unwinder reads those with KASAN's checks.
	 */
	if (kw->task != current)
		kasan_disable_current();
	end = dwu_native_step(kw, caller, &saved);
	if (saved)
		dwu_arch_regs_from_regs(regs, saved);
	if (kw->task != current)
		kasan_enable_current();
	return end;
}
