/* SPDX-License-Identifier: GPL-2.0 */
/* Asks a HotSpot JVM to write its perf map, as "jcmd PID Compiler.perfmap" does. */
#ifndef TOOL_PROCESS_JVM_H
#define TOOL_PROCESS_JVM_H

#include "perfmap.h"

enum jvm_answer {
	JVM_WROTE_MAP,
	JVM_NOT_READY, /* it has not been signalled; it may still be starting */
	JVM_SILENT,
	JVM_FORBIDS,
	JVM_TOO_OLD,
	JVM_OUT_OF_REACH,
};

/*
 * Returns a child that asks, and then exits with an &enum jvm_answer. If there
 * is none within a few seconds, it dies of a signal. Returns -1 if it fails.
 */
pid_t jvm_ask(pid_t pid, const struct perf_map_home *home);

#endif /* TOOL_PROCESS_JVM_H */
