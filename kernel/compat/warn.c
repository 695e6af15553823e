// SPDX-License-Identifier: GPL-2.0
#include "compat/warn.h"

#include "compat/compat.h"

/* Written only while nothing is registered. */
static void (*callback)(void);

#if defined(DWU_HAVE_WARN_TRACEPOINT) || !defined(DWU_HAVE_HOOKS)
#include <trace/events/error_report.h>

static void on_report(void *data, enum error_detector detector,
		      unsigned long id)
{
	if (detector == ERROR_DETECTOR_WARN)
		callback();
}

int dwu_warn_register(void (*function)(void))
{
	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return 0;
	callback = function;
	return register_trace_error_report_end(on_report, NULL);
}

void dwu_warn_unregister(void)
{
	unregister_trace_error_report_end(on_report, NULL);
	tracepoint_synchronize_unregister();
}
#else
#include "compat/hook.h"

/* The last thing that a WARN does is to taint the kernel. */
static void notrace on_taint(unsigned long ip, unsigned long parent,
			     struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	if ((unsigned int)ftrace_regs_get_argument(fregs, 0) == TAINT_WARN)
		callback();
}

static struct dwu_hook hook = { "add_taint", on_taint };

int dwu_warn_register(void (*function)(void))
{
	callback = function;
	return dwu_hooks_install(&hook, 1);
}

void dwu_warn_unregister(void)
{
	dwu_hooks_remove(&hook, 1);
}
#endif
