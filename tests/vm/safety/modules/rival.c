// SPDX-License-Identifier: GPL-2.0
/* Claims the right to redirect perf_callchain_user(), as a livepatch would. */
#include <linux/ftrace.h>
#include <linux/module.h>

/* Linux 5.10 passes a struct pt_regs, and does not export ftrace_free_filter(). */
struct ftrace_regs;
#define empty_filter(ops) ftrace_set_filter(ops, NULL, 0, true)

static void notrace let_through(unsigned long ip, unsigned long parent,
				struct ftrace_ops *ops,
				struct ftrace_regs *fregs)
{
}

static struct ftrace_ops ops = {
	.func = (ftrace_func_t)let_through,
	.flags = FTRACE_OPS_FL_IPMODIFY,
};

static int __init rival_init(void)
{
	char name[] = "perf_callchain_user";
	int err = ftrace_set_filter(&ops, name, strlen(name), true);

	if (!err)
		err = register_ftrace_function(&ops);
	if (err)
		empty_filter(&ops);
	return err;
}
module_init(rival_init);

static void __exit rival_exit(void)
{
	unregister_ftrace_function(&ops);
	empty_filter(&ops);
}
module_exit(rival_exit);

MODULE_DESCRIPTION("Another user of FTRACE_OPS_FL_IPMODIFY");
MODULE_LICENSE("GPL");
