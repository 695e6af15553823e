/* SPDX-License-Identifier: GPL-2.0 */
/* The names that a JIT gives its code, in /tmp/perf-PID.map. */
#ifndef TOOL_STACK_PERFMAP_H
#define TOOL_STACK_PERFMAP_H

#include <sys/types.h>

#include "dict.h"

struct jit_symbol {
	u64 start;
	u64 size;
	const char *name;
};

/* A zeroed one has no names. @found remembers each address that was asked for. */
struct perf_map {
	struct jit_symbol *symbols;
	size_t count;
	struct dict found;
};

/* Reads the map of @tid's process, if it has one. */
void perf_map_read(struct perf_map *map, pid_t tid);
const struct jit_symbol *perf_map_find(struct perf_map *map, u64 address);

#endif /* TOOL_STACK_PERFMAP_H */
