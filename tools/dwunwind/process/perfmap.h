/* SPDX-License-Identifier: GPL-2.0 */
/* The names that a JIT gives its code, in /tmp/perf-PID.map. */
#ifndef TOOL_PROCESS_PERFMAP_H
#define TOOL_PROCESS_PERFMAP_H

#include <sys/types.h>

#include "util.h"

/*
 * Where a process keeps its map: in the directory @tmp, under the ID that it
 * knows itself by. This holds after the process, or its container, is gone.
 * @born is 0 if it is not known.
 */
struct perf_map_home {
	int tmp;
	pid_t pid;
	uid_t owner;
	time_t born;
};

/* On success, the caller closes @home->tmp. */
bool perf_map_find_home(struct perf_map_home *home, pid_t tid);

/* Returns a descriptor, or -1. */
int perf_map_open(const struct perf_map_home *home);

/* @covered is the highest end of this one and of those before it. */
struct jit_symbol {
	u64 start;
	u64 size;
	u64 covered;
	const char *name;
};

/* A zeroed one has no names. */
struct perf_map {
	struct jit_symbol *symbols;
	size_t count;
	char *text;
};

void perf_map_read(struct perf_map *map, int fd);
/* Reads the map of @tid's process, if it has one. That may have exited. */
void perf_map_load(struct perf_map *map, pid_t tid);
void perf_map_deinit(struct perf_map *map);

const struct jit_symbol *perf_map_find(const struct perf_map *map, u64 address);

#endif /* TOOL_PROCESS_PERFMAP_H */
