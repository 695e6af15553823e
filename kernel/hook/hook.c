// SPDX-License-Identifier: GPL-2.0
#include "hook/hook.h"

static int install(struct dwu_hook *hook)
{
	/* ftrace parses the name in place. */
	char name[48];
	int err;

	/*
	 * Start afresh, as ftrace_free_filter() leaves stale pointers behind.
	 * PERMANENT keeps kernel.ftrace_enabled=0 from turning it off unseen.
	 */
	hook->ops = (struct ftrace_ops){
		.func = hook->callback,
		.flags = FTRACE_OPS_FL_PERMANENT |
			 (hook->redirects ? FTRACE_OPS_FL_IPMODIFY : 0),
	};
	strscpy(name, hook->function, sizeof(name));
	err = ftrace_set_filter(&hook->ops, name, strlen(name), true);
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
