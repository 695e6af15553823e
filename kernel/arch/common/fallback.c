// SPDX-License-Identifier: GPL-2.0
/* Kernel frames that CFI cannot cross: exceptions, assembly, generated code. */
#include <linux/mm.h>

#include "arch/arch.h"
#include "arch/common/link.h"
#include "core/walk/apply.h"

/*
 * Where the IRQ stack is, is not exported. But an interrupt stays on it once it
 * is there, so a walk that has to cross it also runs on it. Like a task's, it
 * is aligned to its size. Of the overflow stack, one page is all that is sure.
 */
static bool running_stack(struct dwu_kwalk *kw, unsigned long addr,
			  unsigned long *first, unsigned long *size)
{
	unsigned long sp = current_stack_pointer;

	*size = sp - VMALLOC_START < VMALLOC_END - VMALLOC_START ? THREAD_SIZE :
								   PAGE_SIZE;
	*first = sp & ~(*size - 1);
	return kw->task == current && addr - *first <= *size;
}

void dwu_link_find_other_stack(struct dwu_kwalk *kw, unsigned long sp)
{
	struct dwu_walk *w = &kw->walk;
	unsigned long first, size;
	bool found = running_stack(kw, sp, &first, &size);

	w->stack_first = found ? first : ULONG_MAX;
	w->stack_last = found ? first + size - sizeof(long) : 0;
}

bool dwu_link_is_on_stack(struct dwu_kwalk *kw, unsigned long addr, size_t size)
{
	unsigned long first = (unsigned long)READ_ONCE(kw->task->stack);
	unsigned long room;

	if (!IS_ALIGNED(addr, sizeof(long)))
		return false;
	if (first && addr - first <= THREAD_SIZE - size)
		return true;
	return running_stack(kw, addr, &first, &room) &&
	       addr - first <= room - size;
}

static bool read_stack(struct dwu_walk *w, unsigned long addr,
		       unsigned int size, unsigned long *value)
{
	if (!dwu_link_is_on_stack(dwu_kwalk_of(w), addr, sizeof(long)))
		return false;
	*value = READ_ONCE_NOCHECK(*(unsigned long *)addr);
	return true;
}

static struct dwu_found find(struct dwu_walk *w, struct dwu_frame *frame)
{
	struct dwu_kwalk *kw = dwu_kwalk_of(w);

	frame->pc = dwu_arch_strip(frame->pc);
	if (dwu_task_has_return_hooks(kw->task))
		dwu_link_unhook_return(kw, frame);
	return w->ops->find(w, frame);
}

static const struct dwu_view view = {
	.code = dwu_link_read_code,
	.stack = read_stack,
	.find = find,
};

static bool by_exception(struct dwu_kwalk *kw, struct dwu_frame *caller,
			 struct dwu_regs *regs)
{
	const struct pt_regs *saved = dwu_arch_exception_regs(kw);

	if (!saved)
		return false;
	dwu_arch_frame_from_regs(caller, saved);
	dwu_arch_regs_from_regs(regs, saved);
	return true;
}

/* The rule was sound, but led to what may be a tracer's trampoline. */
static bool by_rule_to_trampoline(struct dwu_walk *w, struct dwu_frame *caller,
				  struct dwu_regs *regs)
{
	struct dwu_frame frame = w->at;

	if (!dwu_task_has_return_hooks(dwu_kwalk_of(w)->task))
		return false;
	if (!dwu_apply_rule(w, &frame, w->ops->find(w, &frame), caller)) {
		caller->source = DWU_FROM_FALLBACK;
		if (dwu_check_return(w, &view, caller))
			return true;
	}
	regs->known = 0;
	return false;
}

/* The traced function has returned, and its trampoline has no frame record. */
static bool by_trampoline(struct dwu_walk *w, struct dwu_frame *caller)
{
	const bool has_records = IS_ENABLED(CONFIG_FRAME_POINTER);
	struct dwu_kwalk *kw = dwu_kwalk_of(w);
	const struct dwu_rule *rule;

	if (!dwu_task_has_return_hooks(kw->task))
		return false;
	*caller = (struct dwu_frame){
		.sp = has_records ? w->at.sp : dwu_trampoline_sp(w, &view),
		.fp = w->at.fp,
		.source = DWU_FROM_FALLBACK,
	};
	if (caller->sp)
		caller->pc = dwu_link_real_return(kw, caller);
	rule = caller->pc && caller->pc != w->at.pc ? find(w, caller) : NULL;
	if (rule && has_records)
		dwu_refine_sp(w, rule, caller);
	return rule;
}

static bool find_caller(struct dwu_walk *w, struct dwu_frame *caller,
			struct dwu_regs *regs)
{
	const bool has_records = IS_ENABLED(CONFIG_FRAME_POINTER);
	enum dwu_kind kind = dwu_cached_kind(w->rule);
	/*
	 * Compiled code with no table is plentiful, and its records are good.
	 * But while a tracer hooks returns, assembly passes for such code.
	 */
	bool read_code = !has_records || kind == DWU_RULE_NO_CFI ||
			 w->at.exact ||
			 dwu_task_has_return_hooks(dwu_kwalk_of(w)->task);

	if (kind < DWU_RULE_NO_CFI)
		return by_rule_to_trampoline(w, caller, regs) ||
		       (has_records && dwu_by_record(w, &view, caller));

	if (by_exception(dwu_kwalk_of(w), caller, regs) ||
	    (read_code && dwu_by_epilogue(w, &view, caller, regs)) ||
	    by_trampoline(w, caller) || dwu_by_link_register(w, &view, caller))
		return true;
	if (has_records)
		return dwu_by_record(w, &view, caller);
	return !DWU_LINK_HAS_RECORDS && dwu_arch_by_prologue(w, &view, caller);
}

enum dwu_end dwu_arch_fallback(struct dwu_walk *w, struct dwu_frame *caller,
			       struct dwu_regs *regs)
{
	struct dwu_kwalk *kw = dwu_kwalk_of(w);

	if (dwu_arch_is_outermost(kw))
		return DWU_END_COMPLETE;
	if (!find_caller(w, caller, regs))
		return DWU_END_NO_CFI;
	dwu_link_find_stack(kw, caller->sp);
	return DWU_GOING;
}
