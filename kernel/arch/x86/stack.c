// SPDX-License-Identifier: GPL-2.0
#include "arch/x86/stack.h"

#include "compat/x86.h"

static bool holds(struct stack_info *info, unsigned long sp)
{
	return on_stack(info, (void *)sp, sizeof(long));
}

void dwu_x86_find_other_stack(struct dwu_kwalk *kw, unsigned long sp)
{
	struct stack_info *other = &kw->arch.other;
	struct dwu_walk *w = &kw->walk;

	w->stack_first = ULONG_MAX;
	w->stack_last = 0;
	if (kw->task != current)
		return;

	if (!holds(other, sp))
		dwu_get_stack_info(sp, other);
	if (holds(other, sp) && other->type != STACK_TYPE_TASK) {
		w->stack_first = (unsigned long)other->begin;
		w->stack_last = (unsigned long)(other->end - 1);
	} else {
		other->type = STACK_TYPE_UNKNOWN;
	}
}
