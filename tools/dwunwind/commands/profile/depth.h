/* SPDX-License-Identifier: GPL-2.0 */
/* The depth of stack that perf events may ask for, kernel.perf_event_max_stack */
#ifndef TOOL_PROFILE_DEPTH_H
#define TOOL_PROFILE_DEPTH_H

#include "util.h"

/*
 * Raises the limit if it is low and can be raised, and returns the depth to ask
 * for. The limit goes back when this process ends, in whatever way.
 */
unsigned int depth_raise(void);

/* Puts it back now. Close all events first. */
void depth_restore(void);

/* Why stacks are no deeper than they are, as half a line */
const char *depth_advice(void);

#endif /* TOOL_PROFILE_DEPTH_H */
