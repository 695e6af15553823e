// SPDX-License-Identifier: GPL-2.0
/* Kernel frames that CFI cannot cross take one step of the ORC unwinder. */
#include "arch/arch.h"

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

/*
 * get_stack_info() is not exported. But ORC calls it as it starts, and its
 * first step from a null PC reads only the word at SP.
 */
static noinline void probe_stack(struct stack_info *info, unsigned long sp)
{
	struct pt_regs regs = { .sp = sp, .cs = __KERNEL_CS };
	struct unwind_state state;

	__unwind_start(&state, current, &regs, NULL);
	*info = state.stack_info;
}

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
		probe_stack(other, sp);
	if (holds(other, sp) && other->type != STACK_TYPE_TASK) {
		w->stack_first = (unsigned long)other->begin;
		w->stack_last = (unsigned long)(other->end - 1);
	} else {
		other->type = STACK_TYPE_UNKNOWN;
	}
}

/* If our caller made a tail call, the first PC can be a tracer's trampoline. */
void dwu_x86_unhook_first(struct dwu_kwalk *kw)
{
	struct dwu_frame *first = &kw->walk.at;
	struct unwind_state *orc = &kw->arch.orc;

	if (kw->task != current)
		return;
	__unwind_start(orc, current, NULL, (unsigned long *)first->sp - 1);
	if (!unwind_done(orc) && orc->sp == first->sp)
		first->pc = orc->ip;
}

bool dwu_arch_is_code(struct dwu_kwalk *kw, unsigned long pc)
{
	struct unwind_state state = {
		.stack_info.type = STACK_TYPE_TASK,
		.ip = pc,
	};

	return unwind_get_return_address(&state);
}

/* Puts ORC at the walk's frame, unless its own last step led there. */
static void position_orc(struct dwu_kwalk *kw)
{
	struct dwu_arch_state *arch = &kw->arch;
	const struct dwu_walk *w = &kw->walk;
	struct unwind_state *orc = &arch->orc;

	if (w->at.source == DWU_FROM_FALLBACK)
		return;

	if (!arch->orc_started) {
		/* With an error already noted, ORC does not warn of more. */
		*orc = (struct unwind_state){ .task = kw->task, .error = true };
		arch->orc_started = true;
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

static noinline enum dwu_end
step_orc(struct dwu_kwalk *kw, struct dwu_frame *caller, struct dwu_regs *regs)
{
	struct unwind_state *orc = &kw->arch.orc;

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
		dwu_arch_regs_from_regs(regs, orc->regs);
		if (dwu_x86_is_at_probe(&kw->walk, orc->regs))
			orc->signal = false;
	}
	caller->exact = orc->signal;
	return DWU_GOING;
}

enum dwu_end dwu_arch_fallback(struct dwu_walk *w, struct dwu_frame *caller,
			       struct dwu_regs *regs)
{
	struct dwu_kwalk *kw = dwu_kwalk_of(w);

	/* Entry code, and the start of every kernel thread: spare ORC those. */
	if (kw->arch.on_task_stack &&
	    w->at.sp >= (unsigned long)task_pt_regs(kw->task))
		return DWU_END_COMPLETE;
	return step_orc(kw, caller, regs);
}
