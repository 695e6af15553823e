// SPDX-License-Identifier: GPL-2.0
/* The exported functions. dwunwind.h documents them; stubs.h names them. */
#include <linux/export.h>
#include <linux/printk.h>

#include "front/stubs.h"
#include "include/dwunwind.h"
#include "kstack/kwalk.h"
#include "ustack/untracked.h"

struct dwunwind_iter {
	struct dwu_kwalk kw;
};

void *dwu_return_address(const struct dwu_saved *saved, unsigned int n)
{
	return (void *)dwu_kwalk_caller(saved, n + 1 ?: n);
}
EXPORT_SYMBOL_GPL(dwunwind_return_address);

static struct dwu_kwalk *begin(const struct dwu_saved *saved,
			       struct task_struct *task, struct pt_regs *regs)
{
	if (task && task != current)
		return dwu_kwalk_from_task(task);
	return regs ? dwu_kwalk_from_regs(regs) : dwu_kwalk_from_saved(saved);
}

static noinline unsigned int save(const struct dwu_saved *saved,
				  struct task_struct *task,
				  struct pt_regs *regs, unsigned long *store,
				  unsigned int size, unsigned int skip)
{
	struct dwu_kwalk *kw = begin(saved, task, regs);
	unsigned int count = 0;

	if (unlikely(!kw))
		return 0;
	if (size && dwu_kwalk_skip(kw, skip)) {
		store[0] = kw->walk.at.pc;
		count = 1 + dwu_kwalk_run(kw, store + 1, size - 1);
	}
	dwu_kwalk_end(kw);
	return count;
}

unsigned int dwu_stack_save(const struct dwu_saved *saved, unsigned long *store,
			    unsigned int size, unsigned int skip)
{
	if (!skip)
		return dwu_kwalk_save(saved, store, size);
	return save(saved, NULL, NULL, store, size, skip);
}
EXPORT_SYMBOL_GPL(dwunwind_stack_save);

unsigned int dwunwind_stack_save_regs(struct pt_regs *regs,
				      unsigned long *store, unsigned int size,
				      unsigned int skip)
{
	if (!skip || !regs)
		return dwu_kwalk_save_regs(regs, store, size);
	return save(NULL, NULL, regs, store, size, skip);
}
EXPORT_SYMBOL_GPL(dwunwind_stack_save_regs);

unsigned int dwu_stack_save_tsk(const struct dwu_saved *saved,
				struct task_struct *task, unsigned long *store,
				unsigned int size, unsigned int skip)
{
	return save(saved, task, NULL, store, size, skip);
}
EXPORT_SYMBOL_GPL(dwunwind_stack_save_tsk);

unsigned int dwunwind_stack_save_user(unsigned long *store, unsigned int size)
{
	return __is_defined(DWU_HAVE_HOOKS) ? dwu_untracked_save(store, size) :
					      0;
}
EXPORT_SYMBOL_GPL(dwunwind_stack_save_user);

struct dwunwind_iter *dwu_iter_start(const struct dwu_saved *saved,
				     struct task_struct *task,
				     struct pt_regs *regs)
{
	struct dwu_kwalk *kw = begin(saved, task, regs);
	unsigned long unused;

	if (!kw)
		return NULL;
	kw->yielded = false;
	/* @saved is gone once this returns, so take its registers now. */
	dwu_walk_reg(&kw->walk, 0, &unused);
	return container_of(kw, struct dwunwind_iter, kw);
}
EXPORT_SYMBOL_GPL(dwunwind_iter_start);

static enum dwunwind_source source_of(const struct dwu_frame *frame)
{
	if (frame->source == DWU_FROM_START)
		return DWUNWIND_START;
	return frame->source == DWU_FROM_DWARF ? DWUNWIND_DWARF :
						 DWUNWIND_FALLBACK;
}

bool dwunwind_iter_next(struct dwunwind_iter *iter,
			struct dwunwind_frame *frame)
{
	const struct dwu_frame *at;

	if (!iter || (iter->kw.yielded && !dwu_kwalk_next(&iter->kw)))
		return false;
	iter->kw.yielded = true;

	at = &iter->kw.walk.at;
	*frame = (struct dwunwind_frame){
		.pc = at->pc,
		.sp = at->sp,
		.interrupted = at->exact,
		.source = source_of(at),
	};
	return true;
}
EXPORT_SYMBOL_GPL(dwunwind_iter_next);

bool dwunwind_iter_reg(struct dwunwind_iter *iter, unsigned int reg,
		       unsigned long *value)
{
	return iter && dwu_walk_reg(&iter->kw.walk, reg, value);
}
EXPORT_SYMBOL_GPL(dwunwind_iter_reg);

bool dwunwind_iter_stop(struct dwunwind_iter *iter)
{
	bool complete;

	if (!iter)
		return false;
	complete = iter->kw.walk.end == DWU_END_COMPLETE;
	dwu_kwalk_end(&iter->kw);
	return complete;
}
EXPORT_SYMBOL_GPL(dwunwind_iter_stop);

void dwu_print(const struct dwu_saved *saved, struct task_struct *task,
	       struct pt_regs *regs, const char *level)
{
	struct dwu_kwalk *kw = begin(saved, task, regs);
	const struct dwu_frame *at;

	if (!kw) {
		printk("%sdwunwind: no backtrace to be had\n", level);
		return;
	}

	at = &kw->walk.at;
	printk("%sdwunwind: backtrace:\n", level);
	do {
		const char *note =
			source_of(at) == DWUNWIND_FALLBACK ? " (fallback)" : "";

		if (at->exact)
			printk("%s %pS%s\n", level, (void *)at->pc, note);
		else
			printk("%s %pB%s\n", level, (void *)at->pc, note);
	} while (dwu_kwalk_next(kw));
	printk("%sdwunwind: end of backtrace: %s\n", level,
	       dwu_end_name(kw->walk.end));
	dwu_kwalk_end(kw);
}
EXPORT_SYMBOL_GPL(dwunwind_print);
