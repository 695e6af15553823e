/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that one process has generated. Its addresses are gathered as they
 * are sampled, and get their names from the process's perf map.
 */
#ifndef TOOL_PROFILE_GENERATED_H
#define TOOL_PROFILE_GENERATED_H

#include "output/profile.h"
#include "process/maps.h"

extern bool may_ask_jvms;

/* @pid is the process whose address space @maps is. */
struct generated *generated_new(struct profile *profile, pid_t pid,
				const struct maps *maps);

u32 generated_location(struct generated *g, u64 address, bool exact);

/*
 * Call this now and then while the process lives. Returns true if an address
 * may now have another location than before.
 */
bool generated_tend(struct generated *g, u64 now);

/* Starts a last request for names, without waiting for it. */
void generated_ask_again(struct generated *g);

/* Gives the names that are to be had, and frees @g. */
void generated_finish(struct generated *g);

#endif /* TOOL_PROFILE_GENERATED_H */
