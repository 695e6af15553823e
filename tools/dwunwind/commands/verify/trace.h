/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOL_VERIFY_TRACE_H
#define TOOL_VERIFY_TRACE_H

#include "mismatch.h"

/*
 * Runs @argv and all that it starts, one instruction at a time. Prints the
 * findings, and returns its wait status. It is built only where machine.h has
 * an implementation.
 */
int trace_command(char **argv, bool hide_cfi, struct totals *totals)
	__attribute__((weak));

#endif /* TOOL_VERIFY_TRACE_H */
