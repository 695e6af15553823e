// SPDX-License-Identifier: GPL-2.0
/* Our perf_callchain_kernel(). */
#include "front/callchain.h"

#include "arch/arch.h"
#include "arch/nmi.h"
#include "front/stubs.h"
#include "kstack/kwalk.h"

/* Gives the stub a type, even in a kernel where nothing is hooked. */
__ADDRESSABLE(dwu_perf_kernel_stub);

/*
 * A tracepoint's registers pair the caller's PC with an SP inside the callee's
 * frame, where no rule holds. So start from here, and pass over what is below.
 */
static bool reach_caller(struct dwu_kwalk *kw, struct pt_regs *regs)
{
	struct dwu_walk *w = &kw->walk;

	if (!kw->has_return_hooks &&
	    dwu_arch_fetched_frame(w, regs, &w->caller) &&
	    dwu_walk_leap(w, &w->caller))
		return true;
	dwu_kwalk_pass(kw, kernel_stack_pointer(regs));
	while (!dwu_arch_is_fetched_frame(w, regs))
		if (!dwu_kwalk_next(kw))
			return false;
	return true;
}

static noinline unsigned int save_at_tracepoint(const struct dwu_saved *saved,
						struct pt_regs *regs,
						unsigned long *store,
						unsigned int size)
{
	struct dwu_kwalk *kw = size ? dwu_kwalk_from_saved(saved) : NULL;
	unsigned int count = 0;

	if (!kw)
		return 0;
	if (reach_caller(kw, regs)) {
		store[0] = kw->walk.at.pc;
		count = 1 + dwu_kwalk_run(kw, store + 1, size - 1);
	}
	dwu_kwalk_end(kw);
	return count;
}

void dwu_perf_kernel(const struct dwu_saved *saved,
		     struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs)
{
	unsigned long *store = dwu_callchain_next(ctx);
	unsigned int size = dwu_callchain_room(ctx), count;

	if (in_nmi())
		regs = dwu_nmi_true_regs(regs);
	if (dwu_arch_regs_are_real(regs))
		count = dwu_kwalk_save_regs(regs, store, size);
	else
		count = save_at_tracepoint(saved, regs, store, size);

	if (count)
		dwu_callchain_commit(ctx, count);
	else
		perf_callchain_store(ctx, instruction_pointer(regs));
}
