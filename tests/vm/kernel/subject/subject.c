// SPDX-License-Identifier: GPL-2.0
/*
 * A module that carries .eh_frame and knows nothing of dwunwind. It warns or
 * oopses at the end of a known chain of calls.
 */
#include <linux/module.h>

static char *on_init;
module_param(on_init, charp, 0);
MODULE_PARM_DESC(on_init, "\"warn\" or \"oops\"");

static noinline void subject_inner(const char *what)
{
	int *null = NULL;

	OPTIMIZER_HIDE_VAR(null);
	if (sysfs_streq(what, "oops"))
		WRITE_ONCE(*null, 0);
	WARN_ON(sysfs_streq(what, "warn"));
}

static noinline void subject_outer(const char *what)
{
	char copy[16];

	strscpy(copy, what, sizeof(copy));
	subject_inner(copy);
}

static int subject_set(const char *what, const struct kernel_param *param)
{
	subject_outer(what);
	return 0;
}
module_param_call(now, subject_set, NULL, NULL, 0200);
MODULE_PARM_DESC(now, "Likewise, at once");

static int __init subject_init(void)
{
	if (on_init)
		subject_outer(on_init);
	return 0;
}
module_init(subject_init);

static void __exit subject_exit(void)
{
}
module_exit(subject_exit);

MODULE_DESCRIPTION("Warns or oopses at the end of a known chain of calls");
MODULE_LICENSE("GPL");
