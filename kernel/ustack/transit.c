// SPDX-License-Identifier: GPL-2.0
#include "ustack/transit.h"

#include <linux/hardirq.h>
#include <asm/irq_regs.h>

#include "arch_user.h"
#include "kstack/kwalk.h"

/* The two functions that store the registers for a signal. Set before any walk. */
static struct dwu_extent signal_entry, signal_return;

/* Our own looks at the kernel stack are not a profiler's walks. */
static DEFINE_PER_CPU(struct dwu_counts, uncounted);

/* Gives the stub a type. */
__ADDRESSABLE(dwu_below_signal_code_stub);

/* Each name after the first is a function into which it may have been inlined. */
static struct dwu_extent find_first(const char *const *names)
{
	struct dwu_extent code = {};

	while (*names && !code.size)
		code = dwu_extent_of(*names++);
	return code;
}

void dwu_transit_find_signal_code(void)
{
	static const char *const enter[] = { DWU_SIGNAL_ENTRY_CODE, NULL };
	static const char *const leave[] = { DWU_SIGNAL_RETURN_CODE, NULL };
	static bool searched;

	if (!searched) {
		signal_entry = find_first(enter);
		signal_return = find_first(leave);
		searched = true;
	}
}

/* @interrupted tells a PC that is about to run from a return address. */
bool dwu_frame_stores_regs(unsigned long pc, bool interrupted)
{
	if (dwu_extent_has(signal_return, pc))
		return interrupted || IS_ENABLED(CONFIG_RISCV);
	return interrupted && dwu_extent_has(signal_entry, pc);
}

/*
 * Takes @batch frames at a time. Only with 1 is it known which were interrupted;
 * otherwise all count as if they were.
 */
static bool search(const struct dwu_saved *saved, struct pt_regs *regs,
		   unsigned int batch)
{
	struct dwu_kwalk *kw = regs ? dwu_kwalk_from_regs(regs) :
				      dwu_kwalk_from_saved(saved);
	struct dwu_counts *counts;
	unsigned int count = batch;
	bool found = false;

	if (!kw)
		return true;
	counts = kw->walk.counts;
	kw->walk.counts = this_cpu_ptr(&uncounted);
	while (!found && count == batch) {
		count = dwu_kwalk_run(kw, kw->skipped, batch);
		for (unsigned int i = 0; i < count; i++)
			found |= dwu_frame_stores_regs(
				kw->skipped[i], batch > 1 || kw->walk.at.exact);
	}
	dwu_kwalk_end(kw);
	kw->walk.counts = counts;
	return found;
}

/* Looks at the kernel stack above @regs, or else above the stub's caller. */
bool dwu_below_signal_code(const struct dwu_saved *saved, struct pt_regs *regs)
{
	return search(saved, regs, DWU_KWALK_BATCH) && search(saved, regs, 1);
}

/*
 * May the task's own kernel code have been interrupted before this sample came?
 * Then an interrupt's handler, a softirq or the scheduler is running, and the
 * preempt count has more in it than the sample and its walk account for.
 */
static bool may_be_nested(bool by_interrupt)
{
	unsigned int own = PREEMPT_DISABLE_OFFSET;

	if (in_nmi())
		own += NMI_OFFSET + HARDIRQ_OFFSET;
	else
		own += by_interrupt ? HARDIRQ_OFFSET : PREEMPT_DISABLE_OFFSET;
	/* A task that is going to sleep has not been interrupted. */
	return (preempt_count() > own || softirq_count()) &&
	       !task_state_index(current);
}

/* Are current's user registers being stored? Call from within a user walk. */
bool dwu_regs_are_in_transit(void)
{
	struct pt_regs *nmi = in_nmi() ? dwu_nmi_regs() : NULL;
	struct pt_regs *regs = nmi ?: hardirq_count() ? get_irq_regs() : NULL;

	if (regs && user_mode(regs))
		return false;
	if (regs && dwu_frame_stores_regs(instruction_pointer(regs), true))
		return true;
	if (nmi && dwu_nmi_hit_entry(nmi))
		return true;
	return (may_be_nested(regs) || (nmi && dwu_nmi_hit_irqs_off(nmi)) ||
		dwu_arch_signal_code_may_call(task_pt_regs(current))) &&
	       dwu_below_signal_code_stub(regs);
}
