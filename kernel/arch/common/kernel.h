/* SPDX-License-Identifier: GPL-2.0 */
/* The part of arch_inline.h that arm64 and RISC-V share. */
#ifndef DWU_LINK_KERNEL_H
#define DWU_LINK_KERNEL_H

#include "arch/common/returns.h"
#include "arch/common/stack.h"
#include "core/source/dwarf/compile.h"

/* The architecture's. Is the walk's frame the one that entered the kernel? */
bool dwu_arch_is_outermost(struct dwu_kwalk *kw);
/* The architecture's. If the frame is entry code, what it interrupted. */
const struct pt_regs *dwu_arch_exception_regs(struct dwu_kwalk *kw);

static __always_inline void dwu_arch_begin(struct dwu_kwalk *kw)
{
	dwu_kcode_begin(&kw->arch.code);
	dwu_link_find_stack(kw, kw->walk.at.sp);
	/* If our caller made a tail call, the first PC can be a trampoline. */
	if (unlikely(kw->has_return_hooks))
		dwu_link_unhook_return(kw, &kw->walk.at);
}

static inline bool dwu_arch_is_fetched_frame(const struct dwu_walk *w,
					     const struct pt_regs *regs)
{
	return w->at.sp > regs->sp && regs->sp >= w->stack_first;
}

#endif /* DWU_LINK_KERNEL_H */
