/* SPDX-License-Identifier: GPL-2.0 */
/* Callbacks at the entry of kernel functions, by ftrace. */
#ifndef DWU_HOOK_H
#define DWU_HOOK_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>

#include "compat/compat.h"

#ifdef DWU_HAVE_FTRACE_REGS
#define dwu_ftrace_pt_regs(fregs) (&(fregs)->regs)
#else
#define ftrace_regs pt_regs
#define dwu_ftrace_pt_regs(fregs) (fregs)
#endif

#ifndef DWU_HAVE_FTRACE_REGS_SET_IP
#define ftrace_regs_set_instruction_pointer(fregs, ip) \
	instruction_pointer_set(dwu_ftrace_pt_regs(fregs), ip)
#endif

#ifndef DWU_HAVE_FTRACE_REGS_GET_ARGUMENT
#define ftrace_regs_get_argument(fregs, n) \
	regs_get_kernel_argument(dwu_ftrace_pt_regs(fregs), n)
#endif

/* If there is a @replacement, @callback may send the call there. */
struct dwu_hook {
	const char *function;
	ftrace_func_t callback;
	const void *replacement;
	unsigned long address; /* of @function, once known */
	struct ftrace_ops ops;
	struct kprobe probe; /* in place of @ops, if its addr is set */
};

static __always_inline void dwu_hook_redirect(struct ftrace_ops *ops,
					      struct ftrace_regs *fregs)
{
	const struct dwu_hook *hook = container_of(ops, struct dwu_hook, ops);

	ftrace_regs_set_instruction_pointer(fregs,
					    (unsigned long)hook->replacement);
}

int dwu_hooks_install(struct dwu_hook *hooks, unsigned int count);
void dwu_hooks_remove(struct dwu_hook *hooks, unsigned int count);

#endif /* DWU_HOOK_H */
