/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PROFILING_H
#define PROFILING_H

#include <err.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Opens an event that asks for callchains, and never takes a sample. */
static inline void start_profiling(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
	};

	if (syscall(SYS_perf_event_open, &attr, -1, 0, -1,
		    PERF_FLAG_FD_CLOEXEC) < 0)
		err(1, "perf_event_open");
}

#endif /* PROFILING_H */
