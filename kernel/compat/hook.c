// SPDX-License-Identifier: GPL-2.0
#include "compat/hook.h"

#include <linux/kprobes.h>

/* A probe that is never armed is a module's only way from name to address. */
static unsigned long address_of(const char *function)
{
	struct kprobe probe = {
		.symbol_name = function,
		.flags = KPROBE_FLAG_DISABLED,
	};
	unsigned long address;

	if (register_kprobe(&probe))
		return 0;
	address = (unsigned long)probe.addr;
	unregister_kprobe(&probe);
	return address;
}

/*
 * Given a name, ftrace looks up the symbol of every function that it can trace,
 * which takes some 100 million instructions while a profiler waits to start.
 */
static int set_filter(struct dwu_hook *hook)
{
	/* ftrace parses the name in place. */
	char name[48];

	hook->address = hook->address ?: address_of(hook->function);
	if (hook->address)
		return ftrace_set_filter_ip(&hook->ops, hook->address, 0, true);
	strscpy(name, hook->function, sizeof(name));
	return ftrace_set_filter(&hook->ops, name, strlen(name), true);
}

static int install(struct dwu_hook *hook)
{
	int err;

	/*
	 * Start afresh, as ftrace_free_filter() leaves stale pointers behind.
	 * PERMANENT keeps kernel.ftrace_enabled=0 from turning it off unseen.
	 */
	hook->ops = (struct ftrace_ops){
		.func = hook->callback,
		.flags = FTRACE_OPS_FL_PERMANENT | DWU_FTRACE_ARGS |
			 (hook->replacement ? FTRACE_OPS_FL_IPMODIFY : 0),
	};
	err = set_filter(hook);
	if (!err)
		err = register_ftrace_function(&hook->ops);
	if (!err)
		return 0;

	ftrace_free_filter(&hook->ops);
	if (err == -EBUSY)
		pr_err("cannot hook %s(): a livepatch or probe already redirects it, or kernel.ftrace_enabled is 0\n",
		       hook->function);
	else if (err == -EINVAL)
		pr_err("cannot hook %s(): ftrace cannot trace it in this kernel\n",
		       hook->function);
	else
		pr_err("cannot hook %s(): error %d\n", hook->function, err);
	return err;
}

/* Installs all of them, or none. */
int dwu_hooks_install(struct dwu_hook *hooks, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		int err = install(&hooks[i]);

		if (err) {
			dwu_hooks_remove(hooks, i);
			return err;
		}
	}
	return 0;
}

/*
 * ftrace waits until each task has slept or been in user mode. That covers the
 * functions to which calls were sent as well, since they never sleep.
 */
void dwu_hooks_remove(struct dwu_hook *hooks, unsigned int count)
{
	while (count--) {
		unregister_ftrace_function(&hooks[count].ops);
		ftrace_free_filter(&hooks[count].ops);
	}
}
