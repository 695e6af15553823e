// SPDX-License-Identifier: GPL-2.0
/*
 * The walk's environment for kernel stacks. A rule can read nothing but the
 * stack that its frame is on, and only the fallback moves to another.
 */
#include "kstack/kwalk.h"

#include "arch/arch.h"
#include "kstack/registry.h"
#include "core/walk/run.h"

static const struct dwu_region nowhere;

static __always_inline bool peek(struct dwu_walk *w, unsigned long addr,
				 unsigned long *value)
{
	if (!IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS) &&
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

static __always_inline const struct dwu_rule *lookup(struct dwu_walker *walker,
						     unsigned long addr)
{
	const struct dwu_region *region = walker->region;

	if (unlikely(addr < region->start || addr >= region->end)) {
		region = dwu_registry_find(addr);
		if (!region)
			return &dwu_rule_no_table;
		walker->region = region;
	}
	walker->walk.table = region->table;
	return dwu_table_lookup(region->table, addr - region->start);
}

/*
 * While a tracer hooks returns, one that leads to code with no CFI may be its
 * trampoline. Refusing it has the fallback take that step, and the fallback
 * knows the real address. Meanwhile, no address that may be one is cached.
 */
static noinline const struct dwu_rule *
find_with_care(struct dwu_walker *walker, const struct dwu_frame *frame,
	       const struct dwu_rule *rule)
{
	if (walker->has_return_hooks && !frame->exact &&
	    lookup(walker, frame->pc)->kind >= DWU_RULE_NO_CFI) {
		if (frame->source == DWU_FROM_DWARF)
			return NULL;
		if (rule->kind == DWU_RULE_NO_CFI)
			return &dwu_rule_no_table;
	}
	rule = lookup(walker, dwu_frame_site(frame));
	if (rule == &dwu_rule_no_table && !dwu_arch_is_code(walker, frame->pc))
		return NULL;
	return rule;
}

static __always_inline const struct dwu_rule *find(struct dwu_walk *w,
						   struct dwu_frame *frame)
{
	struct dwu_walker *walker = dwu_walker_of(w);
	const struct dwu_rule *rule;

	frame->pc = dwu_arch_strip(frame->pc);
	rule = lookup(walker, dwu_frame_site(frame));
	if (unlikely(rule == &dwu_rule_no_table || walker->has_return_hooks))
		return find_with_care(walker, frame, rule);
	return rule;
}

static noinline const struct dwu_rule *find_outlined(struct dwu_walk *w,
						     struct dwu_frame *frame)
{
	return find(w, frame);
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	struct dwu_walker *walker = dwu_walker_of(w);

	if (walker->regs)
		dwu_arch_regs_from_regs(regs, walker->regs);
	else
		dwu_arch_regs_from_saved(regs, walker->saved);
}

static const struct dwu_walk_ops kernel_ops = {
	.find = find_outlined,
	.read = read_stack,
	.first_regs = first_regs,
	.fallback = dwu_arch_fallback,
};

static __always_inline struct dwu_walker *begin(struct task_struct *task,
						struct pt_regs *regs,
						const struct dwu_saved *saved)
{
	struct dwu_walker *walker = dwu_walker_get();
	struct dwu_walk *w;

	if (unlikely(!walker))
		return NULL;
	w = &walker->walk;
	walker->task = task;
	walker->regs = regs;
	walker->saved = saved;
	walker->region = &nowhere;
	w->ops = &kernel_ops;
	w->salt = dwu_registry_read_salt();

	/*
	 * A kretprobe plants its trampoline just before it says so, and other
	 * walks can cache that address. Share nothing with them.
	 */
	walker->has_return_hooks = dwu_task_has_return_hooks(task);
	if (unlikely(walker->has_return_hooks))
		w->salt = ~w->salt;

	if (regs)
		dwu_arch_frame_from_regs(&w->at, regs);
	else
		dwu_arch_frame_from_saved(&w->at, saved);
	dwu_arch_begin(walker);
	dwu_walk_begin(w, find_outlined);
	return walker;
}

/*
 * The three ways to begin. Each returns a walker at the first frame, for
 * dwu_kwalk_end(), or NULL.
 */
struct dwu_walker *dwu_kwalk_from_regs(struct pt_regs *regs)
{
	struct dwu_walker *walker = regs ? begin(current, regs, NULL) : NULL;

	if (walker && user_mode(regs))
		walker->walk.end = DWU_END_COMPLETE;
	return walker;
}

struct dwu_walker *dwu_kwalk_from_saved(const struct dwu_saved *saved)
{
	return begin(current, NULL, saved);
}

static bool is_asleep(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	if (READ_ONCE(task->on_cpu))
		return false;
#endif
#ifdef CONFIG_THREAD_INFO_IN_TASK
	return refcount_read(&task->stack_refcount);
#else
	return true;
#endif
}

/* put_task_stack() is not exported, but a stack is only freed after RCU. */
struct dwu_walker *dwu_kwalk_from_task(struct task_struct *task)
{
	struct dwu_walker *walker = NULL;

	preempt_disable_notrace();
	if (is_asleep(task))
		walker = begin(task, NULL, dwu_arch_task_saved(task));
	preempt_enable_notrace();
	return walker;
}

static __always_inline enum dwu_pause
follow(struct dwu_walk *w, struct dwu_output *out, struct dwu_frame *caller)
{
	return dwu_follow(w, out, caller, peek, dwu_arch_strip);
}

/* See dwu_walk_run(). */
unsigned int dwu_kwalk_run(struct dwu_walker *walker, unsigned long *store,
			   unsigned int size)
{
	return dwu_walk_run(&walker->walk, store, size, follow, find);
}
