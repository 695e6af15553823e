/* SPDX-License-Identifier: GPL-2.0 */
/* What a profile says on the terminal */
#ifndef TOOL_PROFILE_REPORT_H
#define TOOL_PROFILE_REPORT_H

#include "count.h"

/* Both do nothing unless standard error is a terminal. */
void show_progress(const char *format, ...) __printf(1, 2);
void clear_progress(void);

/* The hottest functions, the quality of the stacks, and where names are missing */
void print_report(FILE *out, const struct tally *counted,
		  const struct events *events);

#endif /* TOOL_PROFILE_REPORT_H */
