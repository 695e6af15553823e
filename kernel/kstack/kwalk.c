// SPDX-License-Identifier: GPL-2.0
/*
 * The walk's environment for kernel stacks. A rule can read nothing but the
 * stack that its frame is on, and only the fallback moves to another.
 */
#include "kstack/kwalk.h"

#include "arch/arch.h"
#include "core/walk/run.h"
#include "kstack/registry.h"

static const struct dwu_region nowhere;

/*
 * On x86 with frame pointers, code that has no table gets this rule, so that the
 * hot loop can follow rbp. To the general step it is still code with no table.
 */
#define BY_RBP \
	(IS_ENABLED(CONFIG_X86) && IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER))
static const struct dwu_rule rule_by_rbp = {
	.kind = DWU_RULE_NO_TABLE,
	.cfa_offset = 16,
	.ra_offset = -8,
	.fp_offset = -16 | DWU_FROM_FP | DWU_NOT_DWARF,
};

static __always_inline bool peek(struct dwu_walk *w, unsigned long addr,
				 unsigned long *value)
{
	/* An odd rbp marks saved registers, which the fallback crosses. */
	if ((BY_RBP || !IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS)) &&
	    !IS_ALIGNED(addr, sizeof(long)))
		return false;
	/* A sleeping task can wake, and a wrong rule can name a redzone. */
	*value = READ_ONCE_NOCHECK(*(unsigned long *)addr);
	return true;
}

static bool read_stack(struct dwu_walk *w, unsigned long addr,
		       unsigned int size, unsigned long *value)
{
	unsigned int spare_bits = (sizeof(long) - size) * BITS_PER_BYTE;

	if (addr < w->stack_first || addr > w->stack_last ||
	    !peek(w, addr, value))
		return false;
	if (!IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		*value <<= spare_bits;
	*value >>= spare_bits;
	return true;
}

static __always_inline struct dwu_found
lookup_in(const struct dwu_placed_table *in, unsigned long addr)
{
	return (struct dwu_found){ dwu_table_lookup(in->table, addr - in->base),
				   in->table };
}

/*
 * CFI comes first, as only it gives the other registers. A tracer's trampoline
 * has ORC data like any function, so hooked returns rule that source out.
 */
static __always_inline struct dwu_found lookup(struct dwu_kwalk *kw,
					       unsigned long addr)
{
	struct dwu_found found = { &dwu_rule_no_table };
	const struct dwu_region *region = kw->region;

	if (unlikely(addr < region->start || addr >= region->end)) {
		region = dwu_registry_find(addr);
		if (!region)
			return found;
		kw->region = region;
	}
	if (region->cfi.table) {
		found = lookup_in(&region->cfi, addr);
		if (likely(found.rule->kind < DWU_RULE_NO_CFI))
			return found;
	}
	if (IS_ENABLED(CONFIG_UNWINDER_ORC) && region->orc.table &&
	    !kw->has_return_hooks)
		return lookup_in(&region->orc, addr);
	return found;
}

/*
 * While a tracer hooks returns, one that leads to code with no CFI may be its
 * trampoline. Refusing it has the fallback take that step, and the fallback
 * knows the real address. Meanwhile, no address that may be one is cached.
 */
static noinline struct dwu_found find_with_care(struct dwu_kwalk *kw,
						const struct dwu_frame *frame,
						struct dwu_found found)
{
	if (kw->has_return_hooks && !frame->exact &&
	    lookup(kw, frame->pc).rule->kind >= DWU_RULE_NO_CFI) {
		if (frame->source == DWU_FROM_DWARF)
			return (struct dwu_found){};
		if (found.rule->kind == DWU_RULE_NO_CFI)
			return (struct dwu_found){ &dwu_rule_no_table };
	}
	if (found.rule != &dwu_rule_no_table)
		return found;
	if (!dwu_arch_is_code(kw, frame->pc))
		return (struct dwu_found){};
	/* Without RCU, we cannot tell whether there is a table. */
	if (BY_RBP && !kw->has_return_hooks && rcu_is_watching())
		found.rule = &rule_by_rbp;
	return found;
}

static __always_inline struct dwu_found find(struct dwu_walk *w,
					     struct dwu_frame *frame)
{
	struct dwu_kwalk *kw = dwu_kwalk_of(w);
	struct dwu_found found;

	frame->pc = dwu_arch_strip(frame->pc);
	found = lookup(kw, dwu_frame_site(frame));
	if (unlikely(found.rule == &dwu_rule_no_table || kw->has_return_hooks))
		return find_with_care(kw, frame, found);
	/*
	 * Linux 5.10 hides its kretprobes. Their trampoline can directly follow a
	 * C function, whose last rule is then no rule for a call.
	 */
	if (BY_RBP && !frame->exact && found.rule->cfa_reg == w->abi->sp &&
	    lookup(kw, frame->pc).rule->kind == DWU_RULE_NO_CFI)
		return (struct dwu_found){ &dwu_rule_no_cfi };
	return found;
}

static noinline struct dwu_found find_outlined(struct dwu_walk *w,
					       struct dwu_frame *frame)
{
	return find(w, frame);
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	struct dwu_kwalk *kw = dwu_kwalk_of(w);

	if (kw->regs)
		dwu_arch_regs_from_regs(regs, kw->regs);
	else
		dwu_arch_regs_from_saved(regs, kw->saved);
}

static const struct dwu_walk_ops kernel_ops = {
	.find = find_outlined,
	.read = read_stack,
	.first_regs = first_regs,
	.fallback = dwu_arch_fallback,
};

const struct dwu_walk_type dwu_kwalk_type = {
	.name = "dwunwind_frame",
	.size = sizeof(struct dwu_kwalk),
	.abi = &DWU_ABI,
	.ops = &kernel_ops,
	.other_source = BY_RBP ? DWU_FROM_FALLBACK : DWU_FROM_ORC,
};

static __always_inline struct dwu_kwalk *begin(struct task_struct *task,
					       struct pt_regs *regs,
					       const struct dwu_saved *saved)
{
	struct dwu_walk *w = dwu_walk_get(DWU_KERNEL);
	struct dwu_kwalk *kw = dwu_kwalk_of(w);

	if (unlikely(!w))
		return NULL;
	w->salt = dwu_registry_read_salt();

	/*
	 * A kretprobe plants its trampoline just before it says so, and other
	 * walks can cache that address. Share nothing with them.
	 */
	kw->has_return_hooks = dwu_task_has_return_hooks(task);
	if (unlikely(kw->has_return_hooks))
		w->salt = ~w->salt;

	if (regs)
		dwu_arch_frame_from_regs(&w->at, regs);
	else
		dwu_arch_frame_from_saved(&w->at, saved);
	kw->task = task;
	kw->regs = regs;
	kw->saved = saved;
	kw->region = &nowhere;
	dwu_arch_begin(kw);
	dwu_walk_begin(w, find_outlined);
	if (regs && unlikely(user_mode(regs)))
		w->end = DWU_END_COMPLETE;
	return kw;
}

/*
 * The three ways to begin. Each returns a walk at the first frame, for
 * dwu_kwalk_end(), or NULL.
 */
struct dwu_kwalk *dwu_kwalk_from_regs(struct pt_regs *regs)
{
	return regs ? begin(current, regs, NULL) : NULL;
}

struct dwu_kwalk *dwu_kwalk_from_saved(const struct dwu_saved *saved)
{
	return begin(current, NULL, saved);
}

static bool is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	return READ_ONCE(task->on_cpu);
#else
	return false;
#endif
}

struct dwu_kwalk *dwu_kwalk_from_task(struct task_struct *task)
{
	struct dwu_kwalk *kw = NULL;

	preempt_disable_notrace();
	/* The last user of a dead task's stack frees it, which an NMI cannot. */
	if (!is_on_cpu(task) && !in_nmi() && dwu_try_get_task_stack(task)) {
		kw = begin(task, NULL, dwu_arch_task_saved(task));
		if (!kw)
			dwu_put_task_stack(task);
	}
	preempt_enable_notrace();
	return kw;
}

static __always_inline enum dwu_pause follow(struct dwu_walk *w,
					     struct dwu_output *out)
{
	enum dwu_pause pause = dwu_follow(w, out, peek, NULL, dwu_arch_strip);

	/* Nearly every walk ends here, so spare it the general step. */
	if (pause == DWU_PAUSE_STUCK &&
	    dwu_arch_is_outermost(dwu_kwalk_of(w))) {
		w->end = DWU_END_COMPLETE;
		return DWU_PAUSE_DONE;
	}
	return pause;
}

/* See dwu_walk_run(). */
unsigned int dwu_kwalk_run(struct dwu_kwalk *kw, unsigned long *store,
			   unsigned int size)
{
	return dwu_walk_run(&kw->walk, store, size, follow, find);
}

/* Quickly passes over frames whose SP is at most @sp. It may stop short. */
void dwu_kwalk_pass(struct dwu_kwalk *kw, unsigned long sp)
{
	struct dwu_output out = { kw->skipped,
				  kw->skipped + ARRAY_SIZE(kw->skipped) };
	struct dwu_walk *w = &kw->walk;
	unsigned long last = w->stack_last;

	w->stack_last = min(sp, last);
	dwu_follow(w, &out, peek, NULL, dwu_arch_strip);
	w->stack_last = last;
}

/*
 * A whole walk in one function, with the hot loop inlined: most stacks are so
 * short that the calls would cost as much as the frames. @size is not 0.
 */
static __always_inline unsigned int
save(struct dwu_kwalk *kw, unsigned long *store, unsigned int size)
{
	struct dwu_output out = { store + 1, store + size };
	struct dwu_walk *w = &kw->walk;

	store[0] = w->at.pc;
	if (size > 1 && !w->end && follow(w, &out) != DWU_PAUSE_DONE)
		out.next += dwu_kwalk_run(kw, out.next, out.end - out.next);
	return out.next - store;
}

static __always_inline unsigned int
save_and_end(struct dwu_kwalk *kw, unsigned long *store, unsigned int size)
{
	if (unlikely(!kw))
		return 0;
	size = save(kw, store, size);
	dwu_walk_put(&kw->walk);
	return size;
}

/* Both store the first PC and its callers', and return how many that is. */
unsigned int dwu_kwalk_save_regs(struct pt_regs *regs, unsigned long *store,
				 unsigned int size)
{
	if (!regs || !size)
		return 0;
	return save_and_end(begin(current, regs, NULL), store, size);
}

unsigned int dwu_kwalk_save(const struct dwu_saved *saved, unsigned long *store,
			    unsigned int size)
{
	if (!size)
		return 0;
	return save_and_end(begin(current, NULL, saved), store, size);
}

/* Returns the PC that is @up frames above the first, or 0. */
unsigned long dwu_kwalk_caller(const struct dwu_saved *saved, unsigned int up)
{
	struct dwu_kwalk *kw = begin(current, NULL, saved);
	unsigned long pc = 0;

	if (unlikely(!kw))
		return 0;
	if (likely(up < ARRAY_SIZE(kw->skipped)) ?
		    save(kw, kw->skipped, up + 1) > up :
		    dwu_kwalk_skip(kw, up))
		pc = kw->walk.at.pc;
	dwu_walk_put(&kw->walk);
	return pc;
}
