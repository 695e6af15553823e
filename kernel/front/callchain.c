// SPDX-License-Identifier: GPL-2.0
/* Our perf_callchain_kernel(). */
#include "front/callchain.h"

#include "arch/arch.h"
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
	while (!dwu_arch_is_fetched_frame(&kw->walk, regs))
		if (!dwu_kwalk_next(kw))
			return false;
	return true;
}

void dwu_perf_kernel(const struct dwu_saved *saved,
		     struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs)
{
	bool real = dwu_arch_regs_are_real(regs);
	unsigned long pc = instruction_pointer(regs);
	struct dwu_kwalk *kw;
	bool found;

	kw = real ? dwu_kwalk_from_regs(regs) : dwu_kwalk_from_saved(saved);
	found = kw && (real || reach_caller(kw, regs));

	perf_callchain_store(ctx, found ? kw->walk.at.pc : pc);
	if (found)
		dwu_callchain_commit(ctx,
				     dwu_kwalk_run(kw, dwu_callchain_next(ctx),
						   dwu_callchain_room(ctx)));
	if (kw)
		dwu_kwalk_end(kw);
}
