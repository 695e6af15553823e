// SPDX-License-Identifier: GPL-2.0
#include "compat/callchain.h"

#include <linux/perf_event.h>

#include "compat/hook.h"

static bool were_freed;

static void notrace on_free(unsigned long ip, unsigned long parent,
			    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	WRITE_ONCE(were_freed, true);
}

static struct dwu_hook free_hook = { "release_callchain_buffers_rcu", on_free };

int dwu_callchain_buffers_watch(void)
{
	return dwu_hooks_install(&free_hook, 1);
}

void dwu_callchain_buffers_unwatch(void)
{
	dwu_hooks_remove(&free_hook, 1);
}

/*
 * Takes the buffers with an event that never counts, and puts them. If they are
 * then freed, nobody else had them. This sleeps for an RCU grace period or two,
 * and calls of it must not overlap.
 *
 * Return: 1 or 0, or an error if the event could not be made.
 */
int dwu_callchain_buffers_are_held(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.disabled = true,
	};
	struct perf_event *event = perf_event_create_kernel_counter(
		&attr, raw_smp_processor_id(), NULL, NULL, NULL);

	if (IS_ERR(event))
		return PTR_ERR(event);
	/* Buffers that were put before ours were taken must not count. */
	rcu_barrier();
	WRITE_ONCE(were_freed, false);
	perf_event_release_kernel(event);
	rcu_barrier();
	return !READ_ONCE(were_freed);
}
