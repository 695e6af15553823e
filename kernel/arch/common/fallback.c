// SPDX-License-Identifier: GPL-2.0
/* Kernel frames that CFI cannot cross: exceptions, assembly, generated code. */
#include "arch/arch.h"
#include "core/walk/apply.h"

#define HAS_RECORDS IS_ENABLED(CONFIG_FRAME_POINTER)
/* Just below SP are frames that have returned. */
#define DEAD_ZONE 256
/* GCC starts a function's CFI after ftrace's patch site. */
#define PATCH_SITE_SIZE 8

struct record {
	unsigned long fp;
	unsigned long ra;
};

/* Returns @frame's rule, or NULL. It first undoes what hides the real PC. */
static const struct dwu_rule *find(struct dwu_kwalk *kw,
				   struct dwu_frame *frame)
{
	frame->pc = dwu_arch_strip(frame->pc);
	if (dwu_task_has_return_hooks(kw->task))
		dwu_link_unhook_return(kw, frame);
	return kw->walk.ops->find(&kw->walk, frame).rule;
}

static bool can_return_to(struct dwu_kwalk *kw, struct dwu_frame *caller)
{
	return find(kw, caller) && dwu_link_follows_call(kw, caller->pc);
}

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
static bool by_rule_to_trampoline(struct dwu_kwalk *kw,
				  struct dwu_frame *caller)
{
	struct dwu_walk *w = &kw->walk;
	struct dwu_frame frame = w->at;

	if (!dwu_task_has_return_hooks(kw->task) || frame.sp_is_bound)
		return false;
	if (!dwu_apply_rule(w, &frame, w->ops->find(w, &frame), caller)) {
		caller->source = DWU_FROM_FALLBACK;
		if (can_return_to(kw, caller))
			return true;
	}
	w->spare->known = 0;
	return false;
}

/* By the rule that has been read from the code. */
static bool by_code(struct dwu_kwalk *kw, struct dwu_frame *caller)
{
	const struct dwu_code_rule *rule = &kw->arch.code.rule;
	struct dwu_walk *w = &kw->walk;
	unsigned long first = w->stack_first, last = w->stack_last;

	/* Code that moves to the IRQ stack leaves its frame on the old one. */
	if (rule->cfa_reg == w->abi->fp && !dwu_code_needs_regs(w->abi, rule))
		dwu_link_find_stack(kw, w->at.fp + w->abi->record);
	if (dwu_kcode_apply(&kw->arch.code, w, caller)) {
		if (w->stack_first != first)
			caller->source = DWU_FROM_FALLBACK;
		if (can_return_to(kw, caller))
			return true;
	}
	w->stack_first = first;
	w->stack_last = last;
	w->spare->known = 0;
	return false;
}

/* The traced function has returned, and its trampoline has no frame record. */
static bool by_trampoline(struct dwu_kwalk *kw, struct dwu_frame *caller)
{
	const struct dwu_code_rule *rule = &kw->arch.code.rule;
	const struct dwu_walk *w = &kw->walk;

	if (!dwu_task_has_return_hooks(kw->task))
		return false;
	*caller = (struct dwu_frame){
		.sp = w->at.sp,
		.fp = w->at.fp,
		.sp_is_bound = HAS_RECORDS,
		.source = DWU_FROM_FALLBACK,
	};
	/* Its code shows its frame, and that a call told it where to return. */
	if (!HAS_RECORDS) {
		if (rule->method != DWU_BY_RETURN ||
		    rule->flags != DWU_CODE_RA_IN_REG ||
		    rule->ra == w->abi->link || rule->cfa_reg != w->abi->sp)
			return false;
		caller->sp += rule->cfa_offset;
	}
	caller->pc = dwu_link_real_return(kw, caller);
	return caller->pc && caller->pc != w->at.pc && find(kw, caller);
}

static bool read_record(struct dwu_kwalk *kw, struct record *record)
{
	const struct dwu_walk *w = &kw->walk;
	unsigned long addr = w->at.fp + w->abi->record;
	const struct record *saved = (const struct record *)addr;

	if (w->at.sp - sizeof(*record) - addr - 1 < DEAD_ZONE ||
	    !dwu_link_is_on_stack(kw, addr, sizeof(*record)))
		return false;
	record->fp = READ_ONCE_NOCHECK(saved->fp);
	record->ra = READ_ONCE_NOCHECK(saved->ra);
	return record->fp != w->at.fp;
}

/* Is the walk's frame at a wild address, or just before a function's CFI? */
static bool has_only_been_called(struct dwu_kwalk *kw)
{
	struct dwu_walk *w = &kw->walk;
	struct dwu_frame ahead = w->at;
	const struct dwu_rule *rule;

	if (!dwu_kcode_has(&kw->arch.code, w->at.pc))
		return true;
	do {
		ahead.pc += w->abi->insn_align;
		rule = w->ops->find(w, &ahead).rule;
	} while (rule && rule->kind == DWU_RULE_NO_CFI &&
		 ahead.pc - w->at.pc < PATCH_SITE_SIZE);
	return rule && rule->kind == DWU_RULE_GENERAL &&
	       rule->cfa_reg == w->abi->sp && !rule->cfa_offset;
}

/*
 * A function that has made a call has an address of its own in the link
 * register. So if that leads to code with CFI, which this function has not, it
 * still leads to the caller. Only a frame record can then give the caller's SP.
 */
static bool by_link_register(struct dwu_kwalk *kw, struct dwu_frame *caller)
{
	struct record record;

	if (!dwu_kcode_by_link(&kw->walk, caller) || !can_return_to(kw, caller))
		return false;
	if (has_only_been_called(kw))
		return true;
	caller->sp_is_bound = true;
	return HAS_RECORDS && find(kw, caller)->kind < DWU_RULE_NO_CFI &&
	       !(read_record(kw, &record) &&
		 dwu_arch_strip(record.ra) == caller->pc);
}

/* Entry code and trampolines make records of addresses that follow no call. */
static bool by_record(struct dwu_kwalk *kw, struct dwu_frame *caller)
{
	const struct dwu_walk *w = &kw->walk;
	struct record record;

	if (!HAS_RECORDS || !read_record(kw, &record))
		return false;
	*caller = (struct dwu_frame){
		.pc = record.ra,
		.sp = w->at.fp + w->abi->record + sizeof(record),
		.fp = record.fp,
		.sp_is_bound = !w->abi->record_ends_frame,
		.source = DWU_FROM_RECORD,
	};
	/* The record may be on another stack, at a lower address. */
	if (caller->sp - w->stack_first > THREAD_SIZE)
		caller->source = DWU_FROM_FALLBACK;
	return find(kw, caller);
}

/*
 * Compiled code with no table is plentiful, and its records are good. But while
 * a tracer hooks returns, assembly passes for such code.
 */
static bool is_worth_reading(struct dwu_kwalk *kw, enum dwu_kind kind)
{
	return !HAS_RECORDS || kind == DWU_RULE_NO_CFI || kw->walk.at.exact ||
	       dwu_task_has_return_hooks(kw->task);
}

static bool find_caller(struct dwu_kwalk *kw, struct dwu_frame *caller,
			struct dwu_regs *regs)
{
	enum dwu_kind kind = dwu_cached_kind(kw->walk.rule);
	enum dwu_method method = DWU_BY_NOTHING;

	if (kind < DWU_RULE_NO_CFI)
		return by_rule_to_trampoline(kw, caller) ||
		       by_record(kw, caller);
	if (by_exception(kw, caller, regs))
		return true;

	if (is_worth_reading(kw, kind))
		method = dwu_kcode_read(&kw->arch.code, &kw->walk);
	if ((method == DWU_BY_RETURN && by_code(kw, caller)) ||
	    by_trampoline(kw, caller) || by_link_register(kw, caller))
		return true;
	if (HAS_RECORDS)
		return by_record(kw, caller);
	return method == DWU_BY_PROLOGUE && by_code(kw, caller);
}

enum dwu_end dwu_arch_fallback(struct dwu_walk *w, struct dwu_frame *caller,
			       struct dwu_regs *regs)
{
	struct dwu_kwalk *kw = dwu_kwalk_of(w);

	if (dwu_arch_is_outermost(kw))
		return DWU_END_COMPLETE;
	if (!find_caller(kw, caller, regs))
		return DWU_END_NO_CFI;
	dwu_link_find_stack(kw, caller->sp);
	return DWU_GOING;
}

bool dwu_arch_is_code(struct dwu_kwalk *kw, unsigned long pc)
{
	return dwu_kcode_has(&kw->arch.code, pc);
}

/* The compilers' CFI is right: only assembly switches stacks, and has none. */
enum dwu_error dwu_arch_compile(struct dwu_job *job, const struct module *mod,
				struct dwu_table **table)
{
	return dwu_compile(job, table);
}
