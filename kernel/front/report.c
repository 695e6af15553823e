// SPDX-License-Identifier: GPL-2.0
#include "front/report.h"

#include <linux/kdebug.h>
#include <linux/module.h>
#include <trace/events/error_report.h>

#include "common/privilege.h"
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

/* A WARN has no notifier, but it ends with this tracepoint. */
static void on_report(void *data, enum error_detector detector,
		      unsigned long id)
{
	if (detector == ERROR_DETECTOR_WARN && READ_ONCE(backtrace))
		dwunwind_print(NULL, NULL, KERN_DEFAULT);
}

int __init dwu_report_init(void)
{
	int err = register_die_notifier(&die_notifier);

	if (err || !IS_ENABLED(CONFIG_TRACEPOINTS))
		return err;
	err = register_trace_error_report_end(on_report, NULL);
	if (err)
		unregister_die_notifier(&die_notifier);
	return err;
}

void dwu_report_exit(void)
{
	unregister_trace_error_report_end(on_report, NULL);
	tracepoint_synchronize_unregister();
	unregister_die_notifier(&die_notifier);
}
