/* SPDX-License-Identifier: GPL-2.0 */
/* The threads to look at. Finding them reads nothing in /proc that can block. */
#ifndef TOOL_STACK_TARGETS_H
#define TOOL_STACK_TARGETS_H

#include "process/thread.h"

/* @state is the letter when it was listed. @stack is look_at()'s, as text. */
struct thread {
	pid_t tid;
	char state;
	char *name;
	const char *stack;
};

struct target {
	pid_t pid;
	char *name;
	struct thread *threads;
	size_t nr_threads;
};

/* With @blocked, only the threads in state D count. */
struct targets {
	struct target *all;
	size_t count;
	bool blocked;
};

/* Adds the process that has the thread @tid, once. Sets errno if it fails. */
bool targets_add(struct targets *targets, pid_t tid);
void targets_add_all(struct targets *targets);

#endif /* TOOL_STACK_TARGETS_H */
