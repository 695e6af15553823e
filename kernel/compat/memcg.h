/* SPDX-License-Identifier: GPL-2.0 */
/* Allocating on behalf of a process, without ever getting it killed. */
#ifndef DWU_MEMCG_H
#define DWU_MEMCG_H

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "compat/compat.h"

/* These fail rather than call the OOM killer, the machine's or a cgroup's. */
#define DWU_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)
#define DWU_GFP_CHARGED (DWU_GFP | __GFP_ACCOUNT)

#ifdef CONFIG_MEMCG
/* The group's own page cache, in pages. memcg_page_state() is not exported. */
static inline unsigned long dwu_memcg_cache(struct mem_cgroup *memcg)
{
	unsigned long pages = 0;
	int node;

	for_each_node_state(node, N_MEMORY) {
		struct lruvec *lruvec = &memcg->nodeinfo[node]->lruvec;

		for (int zone = 0; zone < MAX_NR_ZONES; zone++) {
			pages += mem_cgroup_get_zone_lru_size(
				lruvec, LRU_INACTIVE_FILE, zone);
			pages += mem_cgroup_get_zone_lru_size(
				lruvec, LRU_ACTIVE_FILE, zone);
		}
	}
	return pages;
}

/* The pages that a group can still get under its limits. @memcg may be NULL. */
static inline unsigned long dwu_memcg_room(struct mem_cgroup *memcg)
{
	unsigned long room = PAGE_COUNTER_MAX;

	if (!memcg)
		return room;
	for (struct page_counter *c = &memcg->memory; c; c = c->parent) {
		unsigned long limit =
			min(READ_ONCE(c->max), READ_ONCE(c->high));

		room = min(room, limit - min(limit, page_counter_read(c)));
	}
	return room + dwu_memcg_cache(memcg);
}
#else
static inline unsigned long dwu_memcg_room(struct mem_cgroup *memcg)
{
	return ULONG_MAX;
}
#endif

#endif /* DWU_MEMCG_H */
