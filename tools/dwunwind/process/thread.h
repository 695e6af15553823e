/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a thread. None of these reads can block, unless it says so. */
#ifndef TOOL_PROCESS_THREAD_H
#define TOOL_PROCESS_THREAD_H

#include <sys/types.h>

#include "util.h"

/* Returns the letter that /proc shows, or 0 with errno set. */
char thread_state(pid_t tid);

/* These take a line of its "status", and return NULL or -1 with errno set. */
char *thread_status(pid_t tid, const char *key);
/* The last number on the line */
s64 thread_number(pid_t tid, const char *key);

/* When it began, or 0. Like a read of its mappings, this waits for an exec. */
time_t thread_birth(pid_t tid);

/* The caller frees it. It is empty if the thread is gone. */
char *thread_name(pid_t tid);

/*
 * The threads of @pid or, for 0, all processes. Returns IDs that end in a 0,
 * for the caller to free, or NULL with errno set.
 */
pid_t *list_ids(pid_t pid);

/* Exits unless /proc and system calls mean the same by an ID. */
void insist_on_own_proc(void);

#endif /* TOOL_PROCESS_THREAD_H */
