/* SPDX-License-Identifier: GPL-2.0 */
/* Counts each sample's stack as it arrives, by its addresses. */
#ifndef TOOL_PROFILE_COUNT_H
#define TOOL_PROFILE_COUNT_H

#include "core/walk/walk.h"
#include "events.h"
#include "output/profile.h"

/* The root of what the idle task does. Only its interrupts are work. */
#define IDLE_TASK "swapper"

/**
 * struct tally - what has been counted
 * @profile: the stacks; the location of a user or kernel address has the
 *	variant 1 if it is exact, and no line yet
 * @samples: their number
 * @ends: the user stacks by how they ended; %DWU_GOING where that is not known
 * @lost: the records for which the kernel had no room
 * @throttles: how often the kernel paused the event
 * @knows_functions: the module will tell us the names of interpreted functions
 * @idle: the samples of idle CPUs, once they have been left out
 */
struct tally {
	struct profile profile;
	u64 samples;
	u64 ends[DWU_NR_ENDS];
	u64 lost;
	u64 throttles;
	bool knows_functions;
	u64 idle;
};

extern struct tally tally;

void count_start(const struct events *events);
/* For events_drain() */
void count_record(const struct perf_event_header *record,
		  const struct stamp *stamp);
/* Ends the waits that are still going on at @time. */
void count_finish(u64 time);

#endif /* TOOL_PROFILE_COUNT_H */
