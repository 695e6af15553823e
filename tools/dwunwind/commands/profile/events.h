/* SPDX-License-Identifier: GPL-2.0 */
/* The perf events of a profile, and their records in the order of time. */
#ifndef TOOL_PROFILE_EVENTS_H
#define TOOL_PROFILE_EVENTS_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "util.h"

/**
 * struct events - the events
 * @pids: the processes to sample, with those that they start; none for all
 * @nr_pids: their number
 * @on_exec: the one process has yet to run its program
 * @off_cpu: take a sample whenever a thread leaves a CPU, and note its return
 * @frequency: else take so many in a second. The kernel may allow fewer.
 * @depth: of the stacks
 * @name: out: that of the event which was to be had
 * @user_only: out: time in the kernel is not sampled, for want of the right
 */
struct events {
	pid_t *pids;
	size_t nr_pids;
	bool on_exec;
	bool off_cpu;
	u64 frequency;
	unsigned int depth;
	const char *name;
	bool user_only;

	/* private: */
	int *fds;
	size_t nr_fds;
	struct ring *rings;
	size_t nr_rings;
};

/* Which thread, and when by CLOCK_MONOTONIC. Each record has one. */
struct stamp {
	pid_t pid;
	pid_t tid;
	u64 time;
};

struct sample_record {
	struct perf_event_header header;
	struct stamp stamp;
	u64 nr;
	u64 entries[];
};

/* Starts to sample, or exits with advice. */
void events_open(struct events *events);
void events_stop(struct events *events);
void events_close(struct events *events);

/* Hands over the records that have come. */
void events_drain(struct events *events,
		  void (*take)(const struct perf_event_header *record,
			       const struct stamp *stamp));

#endif /* TOOL_PROFILE_EVENTS_H */
