/* SPDX-License-Identifier: GPL-2.0 */
/* The processes in a profile, as their records and /proc describe them. */
#ifndef TOOL_PROFILE_TASKS_H
#define TOOL_PROFILE_TASKS_H

#include "events.h"
#include "generated.h"

/**
 * struct task - a process
 * @pid: its ID
 * @name: its main thread's
 * @maps: its code. A mapping's @file is a &struct held_file, once sampled.
 * @generated: NULL until a sample has been in such code
 * @version: an even number that no task has had before. It changes whenever an
 *	address may have come to mean something else.
 * @root: the node for @name, or 0
 * @life: how far it is from being forgotten
 * @is_fresh: /proc has been read for it of late
 */
struct task {
	pid_t pid;
	const char *name;
	struct maps maps;
	struct generated *generated;
	u32 version;
	u32 root;
	enum {
		TASK_RUNS,
		TASK_MAY_BE_GONE,
		TASK_GONE
	} life;
	bool is_fresh;
};

/* The process of @stamp's thread. An unknown one is read from /proc. */
struct task *task_get(const struct stamp *stamp);

/* The location of the code at a user address. That is sampled if @is_leaf. */
u32 task_location(struct profile *profile, struct task *task, u64 address,
		  bool exact, bool is_leaf);

/* Follows mmap(), fork(), exec() and exit(), and passes over other records. */
void tasks_take(const struct perf_event_header *record,
		const struct stamp *stamp);

/* Call this a few times a second. It gathers names, and forgets the dead. */
void tasks_tend(void);
void tasks_finish(void);

#endif /* TOOL_PROFILE_TASKS_H */
