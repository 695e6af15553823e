/* SPDX-License-Identifier: GPL-2.0 */
/* Shows where user stacks were cut, function by function. */
#ifndef TOOL_CUTS_H
#define TOOL_CUTS_H

#include "json.h"

/* @total counts all the stacks that were cut at some place, listed or not. */
void print_cuts(struct json_object *status, u64 total, size_t max_lines);

#endif /* TOOL_CUTS_H */
