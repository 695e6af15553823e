// SPDX-License-Identifier: GPL-2.0
/* Kernel frames with no CFI: the entry code's, and those of other assembly. */
#include "arch/arch.h"
#include "core/isa/sh/sh.h"

/* What entry code pushes around a system call, or a call to the IRQ tracer. */
#define SYSCALL_PUSHES (3 * sizeof(long))
#define TRACER_PUSHES (8 * sizeof(long))

void dwu_arch_regs_from_regs(struct dwu_regs *to, const struct pt_regs *regs)
{
	memcpy(to->r, regs->regs, sizeof(regs->regs));
	to->r[DWU_SH_PR] = regs->pr;
	to->known = GENMASK(DWU_SH_SP, 0) | BIT(DWU_SH_PR);
}

void dwu_arch_regs_from_saved(struct dwu_regs *to,
			      const struct dwu_saved *saved)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(saved->r14_to_r8); i++)
		to->r[DWU_SH_FP - i] = READ_ONCE(saved->r14_to_r8[i]);
	to->known = dwu_abi_sh.callee_saved;
}

bool dwu_arch_is_code(struct dwu_kwalk *kw, unsigned long pc)
{
	return kernel_text_address(pc);
}

/* An exception in the kernel saves its registers right below the old SP. */
static const struct pt_regs *exception_at(unsigned long sp, unsigned long top)
{
	const struct pt_regs *regs = (const struct pt_regs *)sp;
	unsigned long above = sp + sizeof(*regs);

	if (above > top || regs->regs[DWU_SH_SP] != above || user_mode(regs))
		return NULL;
	return regs;
}

static enum dwu_end leave_entry_code(struct dwu_walk *w,
				     struct dwu_frame *caller,
				     struct dwu_regs *regs)
{
	struct pt_regs *outermost = task_pt_regs(dwu_kwalk_of(w)->task);
	unsigned long sp = w->at.sp, top = w->stack_last + sizeof(long);
	const struct pt_regs *saved;

	if (sp + SYSCALL_PUSHES + TRACER_PUSHES >= (unsigned long)outermost)
		return DWU_END_COMPLETE;

	saved = exception_at(sp, top);
	if (!saved && IS_ENABLED(CONFIG_TRACE_IRQFLAGS))
		saved = exception_at(sp + TRACER_PUSHES, top);
	if (!saved)
		return DWU_END_NO_CFI;

	dwu_arch_regs_from_regs(regs, saved);
	dwu_arch_frame_from_regs(caller, saved);
	return DWU_GOING;
}

/* Prologues are not trusted: constants between functions can look like one. */
static bool leave_assembly(struct dwu_walk *w, struct dwu_frame *caller)
{
	struct dwu_kcode *code = &dwu_kwalk_of(w)->arch.code;

	dwu_kcode_begin(code);
	/* A call through a wild pointer has had no time to change anything. */
	if (!dwu_kcode_has(code, w->at.pc))
		return dwu_kcode_by_link(w, caller);
	return dwu_kcode_read(code, w) == DWU_BY_RETURN &&
	       dwu_kcode_apply(code, w, caller) &&
	       dwu_kcode_follows_call(code, w->abi, caller->pc);
}

enum dwu_end dwu_arch_fallback(struct dwu_walk *w, struct dwu_frame *caller,
			       struct dwu_regs *regs)
{
	const char *pc = (const char *)w->at.pc;
	unsigned long sp = w->at.sp;

	if (sp < w->stack_first || !IS_ALIGNED(sp, sizeof(long)))
		return DWU_END_BAD_STACK;
	if (dwu_arch_is_outermost(dwu_kwalk_of(w)))
		return DWU_END_COMPLETE;
	if (pc >= tlb_miss_load && pc <= exception_none)
		return leave_entry_code(w, caller, regs);
	return leave_assembly(w, caller) ? DWU_GOING : DWU_END_NO_CFI;
}

/* There is no second opinion to hold the compiler's CFI against. */
enum dwu_error dwu_arch_compile(struct dwu_job *job, const struct module *mod,
				struct dwu_table **table)
{
	return dwu_compile(job, table);
}
