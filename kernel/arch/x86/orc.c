// SPDX-License-Identifier: GPL-2.0
/* Single steps of the kernel's ORC unwinder. */
#include "arch/x86/native.h"
#include "arch/x86/probe.h"
#include "arch/x86/stack.h"

void dwu_native_unhook_first(struct dwu_kwalk *kw)
{
	struct dwu_frame *first = &kw->walk.at;
	struct unwind_state *orc = &kw->arch.native.orc;

	if (kw->task != current)
		return;
	__unwind_start(orc, current, NULL, (unsigned long *)first->sp - 1);
	if (!unwind_done(orc) && orc->sp == first->sp)
		first->pc = orc->ip;
}

/* Puts ORC at the walk's frame, unless its own last step led there. */
static void position_orc(struct dwu_kwalk *kw)
{
	struct dwu_arch_state *arch = &kw->arch;
	const struct dwu_walk *w = &kw->walk;
	struct unwind_state *orc = &arch->native.orc;

	if (w->at.source == DWU_FROM_FALLBACK)
		return;

	if (!arch->native.started) {
		/* With an error already noted, ORC does not warn of more. */
		*orc = (struct unwind_state){ .task = kw->task, .error = true };
		arch->native.started = true;
	}
	orc->ip = w->at.pc;
	orc->sp = w->at.sp;
	orc->bp = w->at.fp;
	orc->signal = w->at.exact;
	orc->regs = w->at.source == DWU_FROM_START ? kw->regs : NULL;
	orc->full_regs = true;
	orc->prev_regs = NULL;

	if (arch->on_task_stack)
		orc->stack_info = (struct stack_info){
			.type = STACK_TYPE_TASK,
			.begin = (unsigned long *)w->stack_first,
			.end = (unsigned long *)w->stack_last + 1,
		};
	else if (w->stack_last)
		orc->stack_info = arch->other;
	else /* After an overflow, SP is in a guard page and the frame is not. */
		orc->stack_info = (struct stack_info){ .type = STACK_TYPE_IRQ };
}

enum dwu_end dwu_native_step(struct dwu_kwalk *kw, struct dwu_frame *caller,
			     struct pt_regs **regs)
{
	struct unwind_state *orc = &kw->arch.native.orc;

	position_orc(kw);
	if (!unwind_next_frame(orc))
		return DWU_END_NO_CFI;
	if (orc->regs && user_mode(orc->regs))
		return DWU_END_COMPLETE;

	caller->pc = orc->ip;
	caller->sp = orc->sp;
	caller->fp = orc->bp;
	dwu_x86_find_stack(kw, caller->sp);
	if (orc->regs && orc->full_regs) {
		*regs = orc->regs;
		if (dwu_x86_is_at_probe(&kw->walk, orc->regs))
			orc->signal = false;
	}
	caller->exact = orc->signal;
	return DWU_GOING;
}
