/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the text of perf script, and the like from bpftrace. */
#ifndef TOOL_SYMBOLIZE_SCRIPT_H
#define TOOL_SYMBOLIZE_SCRIPT_H

#include "sample.h"

/*
 * @record gets a side-band event's text, from "PERF_RECORD_" on. @text gets the
 * lines that are none of the others, as they came. @log is optional, and gets
 * each line of a kernel log.
 */
struct script_reader {
	void (*sample)(struct sample *sample);
	void (*text)(const char *lines);
	void (*log)(const char *line, size_t length);
	void (*comment)(const char *line);
	void (*record)(const char *text);
	void (*build_id)(const char *path, const struct build_id *id);
};

/* Returns false if there was neither a frame nor a log. */
bool script_read(FILE *in, const char *name,
		 const struct script_reader *reader);

#endif /* TOOL_SYMBOLIZE_SCRIPT_H */
