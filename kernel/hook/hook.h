/* SPDX-License-Identifier: GPL-2.0 */
/* Callbacks at the entry of kernel functions, by ftrace. */
#ifndef DWU_HOOK_H
#define DWU_HOOK_H

#include "compat.h"

/* If @redirects, @callback may send the call to another function. */
struct dwu_hook {
	const char *function;
	ftrace_func_t callback;
	bool redirects;
	unsigned long address; /* of @function, once known */
	struct ftrace_ops ops;
};

int dwu_hooks_install(struct dwu_hook *hooks, unsigned int count);
void dwu_hooks_remove(struct dwu_hook *hooks, unsigned int count);

#endif /* DWU_HOOK_H */
