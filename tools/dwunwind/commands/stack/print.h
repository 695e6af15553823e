/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOL_STACK_PRINT_H
#define TOOL_STACK_PRINT_H

#include "json.h"

/* Prints an element of the JSON's "processes" for people. */
void print_process(struct json_object *process);

#endif /* TOOL_STACK_PRINT_H */
