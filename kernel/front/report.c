// SPDX-License-Identifier: GPL-2.0
#include "front/report.h"

#include <linux/kdebug.h>
#include <linux/module.h>

#include "common/privilege.h"
#include "compat/warn.h"
#include "include/dwunwind.h"

static bool backtrace;

static int set_backtrace(const char *text, const struct kernel_param *param)
{
	return dwu_may_set_param() ?: param_set_bool(text, param);
}

static const struct kernel_param_ops backtrace_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_backtrace,
	.get = param_get_bool,
};
module_param_cb(backtrace, &backtrace_ops, &backtrace, 0644);
MODULE_PARM_DESC(backtrace, "Print a backtrace at WARN and oops (default: N)");

static int on_die(struct notifier_block *nb, unsigned long event, void *data)
{
	struct die_args *args = data;

	if (event == DIE_OOPS && READ_ONCE(backtrace))
		dwunwind_print(NULL, args->regs, KERN_DEFAULT);
	return NOTIFY_DONE;
}

static struct notifier_block die_notifier = { .notifier_call = on_die };

static void on_warn(void)
{
	if (READ_ONCE(backtrace))
		dwunwind_print(NULL, NULL, KERN_DEFAULT);
}

int __init dwu_report_init(void)
{
	int err = register_die_notifier(&die_notifier);

	if (err)
		return err;
	err = dwu_warn_register(on_warn);
	if (err)
		unregister_die_notifier(&die_notifier);
	return err;
}

void dwu_report_exit(void)
{
	dwu_warn_unregister();
	unregister_die_notifier(&die_notifier);
}
