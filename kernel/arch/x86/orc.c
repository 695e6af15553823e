// SPDX-License-Identifier: GPL-2.0
/* Single steps by ORC: from a table's hint, or else by the kernel's unwinder. */
#include "arch/x86/native.h"
#include "arch/x86/orc_hint.h"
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
	struct pt_regs *regs = arch->native.regs;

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
	orc->regs = regs && regs->sp == w->at.sp ? regs : NULL;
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

static noinline enum dwu_end by_unwinder(struct dwu_kwalk *kw,
					 struct dwu_frame *caller,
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

static enum dwu_end by_exception(struct dwu_kwalk *kw, unsigned long addr,
				 struct dwu_frame *caller,
				 struct pt_regs **regs)
{
	struct pt_regs *saved = (struct pt_regs *)addr;
	struct dwu_walk *w = &kw->walk;

	if (addr < w->stack_first ||
	    addr + sizeof(*saved) - sizeof(long) > w->stack_last)
		return DWU_END_BAD_STACK;
	if (READ_ONCE_NOCHECK(*(unsigned long *)&saved->cs) & SEGMENT_RPL_MASK)
		return DWU_END_COMPLETE;

	caller->pc = READ_ONCE_NOCHECK(saved->ip);
	caller->sp = READ_ONCE_NOCHECK(saved->sp);
	caller->fp = READ_ONCE_NOCHECK(saved->bp);
	dwu_x86_find_stack(kw, caller->sp);
	caller->exact = !dwu_x86_is_at_probe(w, saved);
	kw->arch.native.regs = saved;
	*regs = saved;
	return DWU_GOING;
}

static bool read_word(const struct dwu_walk *w, unsigned long addr,
		      unsigned long *value)
{
	if (addr < w->stack_first || addr > w->stack_last)
		return false;
	*value = READ_ONCE_NOCHECK(*(unsigned long *)addr);
	return true;
}

static bool to_other_stack(struct dwu_kwalk *kw, union dwu_hint hint,
			   struct dwu_frame *caller)
{
	const struct dwu_walk *w = &kw->walk;

	if (!read_word(w, w->at.sp, &caller->sp))
		return false;
	caller->sp += hint.sp_words * (long)sizeof(long);
	caller->fp = w->at.fp;
	dwu_x86_find_stack(kw, caller->sp - sizeof(long));
	return read_word(w, caller->sp - sizeof(long), &caller->pc) &&
	       (!hint.bp_words ||
		read_word(w, caller->sp - hint.bp_words * sizeof(long),
			  &caller->fp));
}

enum dwu_end dwu_native_step(struct dwu_kwalk *kw, struct dwu_frame *caller,
			     struct pt_regs **regs)
{
	const struct dwu_walk *w = &kw->walk;
	union dwu_hint hint = { .bits = w->rule->cfa_offset };

	/* With no bounds, SP is on no stack. The kernel may still find one. */
	if (dwu_cached_kind(w->rule) != DWU_RULE_NO_CFI || !hint.kind ||
	    !w->stack_last)
		return by_unwinder(kw, caller, regs);

	caller->source = DWU_FROM_ORC;
	if (hint.kind == DWU_HINT_EXCEPTION)
		return by_exception(
			kw, w->at.sp + hint.sp_words * (long)sizeof(long),
			caller, regs);
	return to_other_stack(kw, hint, caller) ? DWU_GOING : DWU_END_BAD_STACK;
}
