/* SPDX-License-Identifier: GPL-2.0 */
/* Looks at threads from child processes, which can be left behind if stuck. */
#ifndef TOOL_STACK_WORKERS_H
#define TOOL_STACK_WORKERS_H

#include "targets.h"

/* The accesses that can block for ever, and what tells two of a kind apart. */
enum risk {
	RISK_THREAD, /* the ioctl, which waits for an exec */
	RISK_MAPS, /* needs the process's mmap_lock */
	RISK_PAGE, /* its address; needs that lock, and may fault */
	RISK_FILE, /* its device and inode */
	RISK_PERF_MAP,
};

/*
 * Sets each thread's @stack to the line that @look returns for it in a worker.
 * It stays NULL if no worker got that far.
 */
void workers_run(struct targets *targets,
		 char *(*look)(const struct target *target,
			       const struct thread *thread));

/*
 * For @look to call before each such access. Returns NULL to go ahead, or else
 * how this access ended for an earlier worker, such as "does not answer".
 */
const char *worker_risk(enum risk risk, u64 id, u64 second_id);

#endif /* TOOL_STACK_WORKERS_H */
