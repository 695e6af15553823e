/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The executable and the hidden mappings of an address space. A walk cannot take
 * mmap_lock, nor read the kernel's own tree without it, so it reads this instead.
 * This file knows nothing of VMAs, and is tested on the host.
 */
#ifndef DWU_MAP_H
#define DWU_MAP_H

#include <linux/rbtree_latch.h>
#include <linux/refcount.h>

#include "ustack/file.h"

/**
 * struct dwu_mapping - a range of code, or of hidden data
 * @start: its first address
 * @end: the address after its last. Both can change while a walk reads them.
 * @bias: an address less this is its offset in @file
 * @file: held by the mapping; NULL for anonymous code
 * @is_constant: its bytes do not change while it is mapped
 * @is_hidden: the task may be unable to read pages that are resident here
 * @is_data: it is listed only because it is hidden
 * @node: in the map
 * @rcu: for freeing
 */
struct dwu_mapping {
	unsigned long start;
	unsigned long end;
	unsigned long bias;
	struct dwu_file *file;
	bool is_constant;
	bool is_hidden;
	bool is_data;
	struct latch_tree_node node;
	struct rcu_head rcu;
};

/**
 * struct dwu_map - a set of mappings that do not overlap
 * @salt: the rule cache's; drawn anew when a cached rule may have become wrong
 * @tree: can be read under RCU in any context, even while it is changed
 * @count: the number of mappings
 * @refs: fork() shares a map. The first to change a shared map gets a copy.
 * @lost_anon: anonymous code has gone since @salt was drawn
 * @rcu: for freeing
 */
struct dwu_map {
	u64 salt;
	struct latch_tree_root tree;
	unsigned int count;
	refcount_t refs;
	bool lost_anon;
	struct rcu_head rcu;
};

struct dwu_mapping *dwu_map_first(struct dwu_map *map, unsigned long start,
				  unsigned long end);
int dwu_map_set(struct dwu_map **map, const struct dwu_mapping *new);
int dwu_map_clear(struct dwu_map **map, unsigned long start, unsigned long end);
void dwu_map_put(struct dwu_map *map);

static inline struct dwu_mapping *dwu_mapping_of(struct latch_tree_node *node)
{
	return container_of(node, struct dwu_mapping, node);
}

static __always_inline int dwu_map_compare(void *addr,
					   struct latch_tree_node *node)
{
	const struct dwu_mapping *mapping = dwu_mapping_of(node);

	if ((unsigned long)addr < READ_ONCE(mapping->start))
		return -1;
	return (unsigned long)addr >= READ_ONCE(mapping->end);
}

/* Returns the mapping of the code at @addr, or NULL. */
static __always_inline const struct dwu_mapping *
dwu_map_find(struct dwu_map *map, unsigned long addr)
{
	static const struct latch_tree_ops ops = { .comp = dwu_map_compare };
	struct latch_tree_node *node =
		latch_tree_find((void *)addr, &map->tree, &ops);

	if (!node || dwu_mapping_of(node)->is_data)
		return NULL;
	return dwu_mapping_of(node);
}

/* Pairs with draw_salt(): with a new salt, a walk sees no old mapping. */
static inline u64 dwu_map_salt(const struct dwu_map *map)
{
	return smp_load_acquire(&map->salt); /* see above */
}

#endif /* DWU_MAP_H */
