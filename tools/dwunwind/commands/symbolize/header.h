/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the line that perf script puts before a stack. */
#ifndef TOOL_SYMBOLIZE_HEADER_H
#define TOOL_SYMBOLIZE_HEADER_H

#include "sample.h"

/**
 * struct header - what a line says, if it is a header
 * @comm: where the task's name begins
 * @comm_length: its length, or 0
 * @event: where the event's name begins
 * @event_length: its length, or 0
 * @pid: as in &struct sample
 * @tid: as in &struct sample
 * @nr_fields: those that were recognised after the name
 * @has_time: a time is among them, which no other line has
 */
struct header {
	const char *comm;
	size_t comm_length;
	const char *event;
	size_t event_length;
	pid_t pid;
	pid_t tid;
	int nr_fields;
	bool has_time;
};

struct header header_parse(const char *line);

/*
 * A sample with no callchain has its one frame on the same line. Finds where
 * that is, less any fields after it, and returns its length or 0.
 */
size_t header_own_frame(const char *line, size_t *start);

#endif /* TOOL_SYMBOLIZE_HEADER_H */
