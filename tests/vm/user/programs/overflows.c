// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "case.h"

/* Asks for deeper callchains than the kernel allows. */
CASE(overflows)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1000000,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.sample_max_stack = 5000,
	};

	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0 ||
	    errno != EOVERFLOW)
		err(1, "expected EOVERFLOW");
	/* Tracking would start meanwhile. */
	usleep(500000);
}
