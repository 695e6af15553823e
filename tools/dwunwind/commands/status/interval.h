/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's counters gained while a command ran. */
#ifndef TOOL_INTERVAL_H
#define TOOL_INTERVAL_H

#include "json.h"

/*
 * Returns the exit status that a shell would give. With @quiet, the command's
 * output goes to standard error.
 */
int run_and_wait(char **argv, bool quiet);

/* Leaves in @status the counts and cuts that it has over @before. */
void status_subtract(json_object *status, json_object *before);

#endif /* TOOL_INTERVAL_H */
