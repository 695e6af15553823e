// SPDX-License-Identifier: GPL-2.0
#include "front/perf.h"

#include "common/switch.h"
#include "compat/hook.h"
#include "front/callchain.h"
#include "front/stubs.h"
#include "ustack/ustack.h"

#ifdef CONFIG_UNWIND_USER
#include <linux/unwind_user.h>
#endif

/* @regs may be a copy, with the earlier PC of a precise event. */
static void perf_user(struct perf_callchain_entry_ctx *ctx,
		      struct pt_regs *regs)
{
	unsigned int room = dwu_callchain_room(ctx);
	bool marked = dwu_callchain_wants_marks(ctx) && room > 1;
	enum dwu_end why;

	dwu_callchain_commit(ctx, dwu_user_save(task_pt_regs(current),
						dwu_callchain_next(ctx),
						room - marked, marked, &why));
	if (marked)
		perf_callchain_store(ctx, DWUNWIND_MARK_END | why);
}

#ifdef CONFIG_UNWIND_USER
/* Deferred callchains come from here, and not from perf_callchain_user(). */
static int deferred_user(struct unwind_stacktrace *trace, unsigned int size)
{
	enum dwu_end why;

	trace->nr = dwu_user_save(task_pt_regs(current), trace->entries, size,
				  false, &why);
	return size ? 0 : -EINVAL;
}
#endif

/* Samples of a virtual machine are left to the kernel, which ignores them. */
static void notrace redirect_kernel(unsigned long ip, unsigned long parent,
				    struct ftrace_ops *ops,
				    struct ftrace_regs *fregs)
{
	if (!(current->flags & PF_VCPU))
		dwu_hook_redirect(ops, fregs);
}

static void notrace redirect_user(unsigned long ip, unsigned long parent,
				  struct ftrace_ops *ops,
				  struct ftrace_regs *fregs)
{
	if (!(current->flags & PF_VCPU) && dwu_user_can_walk())
		dwu_hook_redirect(ops, fregs);
}

static struct dwu_hook hooks[] = {
	{ "perf_callchain_kernel", redirect_kernel, dwu_perf_kernel_stub },
	{ "perf_callchain_user", redirect_user, perf_user },
#ifdef CONFIG_USER_STACKTRACE_SUPPORT
	{ "arch_stack_walk_user", redirect_user, dwu_user_consume },
#endif
#ifdef CONFIG_UNWIND_USER
	{ "unwind_user", redirect_user, deferred_user },
#endif
};

static int attach(void)
{
	int err = dwu_user_start();

	if (err)
		return err;
	err = dwu_hooks_install(hooks, ARRAY_SIZE(hooks));
	if (err)
		dwu_user_stop();
	return err;
}

/* Leaves nothing hooked, so that a livepatch can have these functions. */
static void detach(void)
{
	dwu_hooks_remove(hooks, ARRAY_SIZE(hooks));
	dwu_user_stop();
}

static struct dwu_switch perf_hook = { true, attach, detach };
module_param_cb(perf_hook, &dwu_switch_ops, &perf_hook, 0644);
MODULE_PARM_DESC(perf_hook,
		 "Supply stacks to perf, BPF and ftrace (default: Y)");

int __init dwu_perf_init(void)
{
	return dwu_switch_start(&perf_hook);
}

void dwu_perf_exit(void)
{
	dwu_switch_stop(&perf_hook);
}
