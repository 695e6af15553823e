/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_COMPAT_RETURN_HOOKS_H
#define DWU_COMPAT_RETURN_HOOKS_H

#include <linux/sched.h>

/**
 * struct dwu_hooked_return - a return that a tracer may have redirected
 * @task: whose it is
 * @sp: the SP of the frame that it returns to
 * @fp: that frame's FP
 * @is_real: does a call end at @ra? After a tail call, or with two tracers,
 *	the address that was replaced is itself a trampoline's.
 * @ctx: for @is_real
 */
struct dwu_hooked_return {
	const struct task_struct *task;
	unsigned long sp;
	unsigned long fp;
	bool (*is_real)(void *ctx, unsigned long ra);
	void *ctx;
};

unsigned long dwu_find_real_return(const struct dwu_hooked_return *hooked);

#endif /* DWU_COMPAT_RETURN_HOOKS_H */
