/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the kernel's stacks a frame is on. */
#ifndef DWU_X86_STACK_H
#define DWU_X86_STACK_H

#include "arch/kwalk.h"

void dwu_x86_find_other_stack(struct dwu_kwalk *kw, unsigned long sp);

/* Bounds the walk by the stack that holds @sp, or by nothing if none does. */
static __always_inline void dwu_x86_find_stack(struct dwu_kwalk *kw,
					       unsigned long sp)
{
	kw->arch.on_task_stack = dwu_kwalk_try_task_stack(kw, sp);
	if (!kw->arch.on_task_stack)
		dwu_x86_find_other_stack(kw, sp);
}

#endif /* DWU_X86_STACK_H */
