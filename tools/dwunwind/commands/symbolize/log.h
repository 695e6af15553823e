/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's log, with the stacks that the parameter crash_stacks puts there. */
#ifndef TOOL_SYMBOLIZE_LOG_H
#define TOOL_SYMBOLIZE_LOG_H

#include "util.h"

/* Is this how dmesg, journalctl or syslog begin their output? */
bool log_begins_with(const char *line);

bool log_has_frame(const char *line);

/* Prints a line, with names if it is a frame, and otherwise byte for byte. */
void log_print(const char *line, size_t length);

#endif /* TOOL_SYMBOLIZE_LOG_H */
