/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_X86_PROBE_H
#define DWU_X86_PROBE_H

#include <linux/ptrace.h>

#include "core/walk/walk.h"

/* The entry code of #BP copies these, and leaves the originals in place. */
struct dwu_trap_words {
	unsigned long orig_ax, ip, cs, flags, sp, ss;
};

/* Once the instruction has run, the copy no longer matches. */
static inline bool dwu_x86_is_breakpoint(const struct pt_regs *regs)
{
	const struct dwu_trap_words *original = (const void *)(regs + 1);

	return (unsigned long)(original + 1) == ALIGN_DOWN(regs->sp, 16) &&
	       READ_ONCE_NOCHECK(original->ip) == regs->ip &&
	       READ_ONCE_NOCHECK(original->sp) == regs->sp;
}

/* FRED puts the event's type and vector into the upper half of the ss word. */
#define DWU_FRED_EVENT 0x000f00ff00000000UL
#define DWU_FRED_INT3 0x0006000300000000UL

bool dwu_x86_is_detour(const struct pt_regs *regs);
bool dwu_x86_follows_int3(const struct pt_regs *regs);

/* @w has the bounds of the stack that @regs->sp is on. */
static __always_inline bool dwu_x86_is_at_probe(const struct dwu_walk *w,
						const struct pt_regs *regs)
{
	if ((unsigned long)regs <= w->stack_first || regs->sp > w->stack_last)
		return false;
	if (unlikely((READ_ONCE_NOCHECK(*(unsigned long *)&regs->ss) &
		      DWU_FRED_EVENT) == DWU_FRED_INT3))
		return dwu_x86_follows_int3(regs);
	/* Older kernels leave no room for ss. */
	if (regs->sp - (unsigned long)&regs->ss <= sizeof(long))
		return dwu_x86_is_detour(regs);
	return dwu_x86_is_breakpoint(regs);
}

#endif /* DWU_X86_PROBE_H */
