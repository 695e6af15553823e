/* SPDX-License-Identifier: GPL-2.0 */
/* The rules that the module reads from a program's code, where it has no CFI. */
#ifndef TOOL_GAPS_H
#define TOOL_GAPS_H

#include "file/binary.h"

/*
 * Prints a block for each function that has a rule, and counts it in @blocks.
 * Padding that does not run is left out, unless @padding.
 */
void print_gap(struct binary *binary, u64 start, u64 end, bool padding,
	       size_t *blocks);

#endif /* TOOL_GAPS_H */
