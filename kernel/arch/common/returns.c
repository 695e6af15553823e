// SPDX-License-Identifier: GPL-2.0
/*
 * Return addresses, and the trampolines that tracers put in their place. Where
 * those are is not exported, but no call comes before one.
 */
#include "arch/common/returns.h"

#include "compat/return_hooks.h"

bool dwu_link_follows_call(struct dwu_kwalk *kw, unsigned long ra)
{
	return dwu_kcode_follows_call(&kw->arch.code, kw->walk.abi, ra);
}

static bool is_real(void *kw, unsigned long ra)
{
	return dwu_link_follows_call(kw, ra);
}

/* Returns the real address of the return to @frame, or 0. */
unsigned long dwu_link_real_return(struct dwu_kwalk *kw,
				   const struct dwu_frame *frame)
{
	const struct dwu_hooked_return hooked = {
		.task = kw->task,
		.sp = frame->sp,
		.fp = frame->fp,
		.is_real = is_real,
		.ctx = kw,
	};

	return dwu_find_real_return(&hooked);
}

void dwu_link_unhook_return(struct dwu_kwalk *kw, struct dwu_frame *frame)
{
	if (!frame->exact && dwu_kcode_has(&kw->arch.code, frame->pc) &&
	    !dwu_link_follows_call(kw, frame->pc))
		frame->pc = dwu_link_real_return(kw, frame) ?: frame->pc;
}
