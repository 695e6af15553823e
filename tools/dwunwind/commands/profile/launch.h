/* SPDX-License-Identifier: GPL-2.0 */
/* The command to profile. It waits to run until its events are open. */
#ifndef TOOL_PROFILE_LAUNCH_H
#define TOOL_PROFILE_LAUNCH_H

#include <sys/types.h>

struct launch {
	pid_t pid;
	const char *name;
	int go[2]; /* a pipe, on which the child waits for a byte */
	int errors; /* gives errno if exec fails */
};

/* Call this before anything changes that the command would inherit. */
void launch_prepare(struct launch *launch, char **argv);

/* Exits if the command cannot be run. */
void launch_go(struct launch *launch);

/* Ends it if it still runs, and then returns 0. Else returns its status. */
int launch_finish(struct launch *launch);

#endif /* TOOL_PROFILE_LAUNCH_H */
