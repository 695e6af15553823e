/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOL_STACK_LOOK_H
#define TOOL_STACK_LOOK_H

#include "targets.h"

/* The ends that a stack can have, beside those of a walk */
#define END_RUNNING "running"
#define END_EXITED "exited"
#define END_UNREADABLE "unreadable"

/*
 * Runs in a worker. Returns a line of JSON, which is the same for two threads if
 * their stacks are. It has "state", "kernel" (the ioctl's lines),
 * "kernel_complete", "frames" (the user's), "end" and "reason". A thread that
 * is gone has no state.
 */
char *look_at(const struct target *target, const struct thread *thread);

#endif /* TOOL_STACK_LOOK_H */
