/* SPDX-License-Identifier: GPL-2.0 */
/* Callbacks at the entry of kernel functions, by ftrace. */
#ifndef DWU_HOOK_H
#define DWU_HOOK_H

#include "compat.h"

/*
 * Sends the call to another function with the same arguments. PERMANENT keeps
 * kernel.ftrace_enabled=0 from turning any hook off unseen.
 */
#define DWU_REDIRECT(function, callback)                                     \
	{                                                                    \
		function,                                                    \
		{                                                            \
			.func = callback, .flags = FTRACE_OPS_FL_PERMANENT | \
						   FTRACE_OPS_FL_IPMODIFY    \
		}                                                            \
	}
#define DWU_WATCH(function, callback)                                      \
	{                                                                  \
		function,                                                  \
		{                                                          \
			.func = callback, .flags = FTRACE_OPS_FL_PERMANENT \
		}                                                          \
	}

struct dwu_hook {
	const char *function;
	struct ftrace_ops ops;
};

int dwu_hooks_install(struct dwu_hook *hooks, unsigned int count);
void dwu_hooks_remove(struct dwu_hook *hooks, unsigned int count);

#endif /* DWU_HOOK_H */
