/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unwinder that the kernel was configured with. Its file implements these,
 * and keeps what it needs during a walk in &struct dwu_native.
 */
#ifndef DWU_X86_NATIVE_H
#define DWU_X86_NATIVE_H

#include "arch/kwalk.h"

/*
 * Finds the caller of the walk's frame, and moves the stack's bounds to it.
 * Sets @regs if the caller's registers were all saved, as at an exception.
 * Returns what &dwu_walk_ops.fallback does.
 */
enum dwu_end dwu_native_step(struct dwu_kwalk *kw, struct dwu_frame *caller,
			     struct pt_regs **regs);

/* If our caller made a tail call, the first PC can be a tracer's trampoline. */
void dwu_native_unhook_first(struct dwu_kwalk *kw);

#endif /* DWU_X86_NATIVE_H */
