/* SPDX-License-Identifier: GPL-2.0 */
/* The part of arch_inline.h that arm64 and RISC-V share. */
#ifndef DWU_LINK_KERNEL_H
#define DWU_LINK_KERNEL_H

#include "arch/kwalk.h"
#include "core/source/dwarf/compile.h"

/* The architecture's. Is the walk's frame the one that entered the kernel? */
bool dwu_arch_is_outermost(struct dwu_kwalk *kw);
/* The architecture's. If the frame is entry code, what it interrupted. */
const struct pt_regs *dwu_arch_exception_regs(struct dwu_kwalk *kw);

bool dwu_link_is_on_stack(struct dwu_kwalk *kw, unsigned long addr,
			  size_t size);
void dwu_link_find_other_stack(struct dwu_kwalk *kw, unsigned long sp);
bool dwu_link_read_code(struct dwu_walk *w, unsigned long addr,
			unsigned int size, unsigned long *value);
void dwu_link_unhook_return(struct dwu_kwalk *kw, struct dwu_frame *frame);
unsigned long dwu_link_real_return(struct dwu_kwalk *kw,
				   const struct dwu_frame *frame);

static __always_inline void dwu_link_find_stack(struct dwu_kwalk *kw,
						unsigned long sp)
{
	if (!dwu_kwalk_try_task_stack(kw, sp))
		dwu_link_find_other_stack(kw, sp);
}

static __always_inline void dwu_arch_begin(struct dwu_kwalk *kw)
{
	kw->arch.code_page = 0;
	dwu_link_find_stack(kw, kw->walk.at.sp);
	/* If our caller made a tail call, the first PC can be a trampoline. */
	if (unlikely(dwu_task_has_return_hooks(kw->task)))
		dwu_link_unhook_return(kw, &kw->walk.at);
}

static inline bool dwu_arch_is_fetched_frame(const struct dwu_walk *w,
					     const struct pt_regs *regs)
{
	return w->at.sp > regs->sp && regs->sp >= w->stack_first;
}

#endif /* DWU_LINK_KERNEL_H */
