// SPDX-License-Identifier: GPL-2.0
/* The tree is latched: an NMI can neither wait for a writer nor miss a node. */
#include "kstack/registry.h"

DEFINE_MUTEX(dwu_registry_lock);
LIST_HEAD(dwu_regions);
u64 dwu_registry_salt __read_mostly;

static struct latch_tree_root tree;

static __always_inline struct dwu_region *region_of(struct latch_tree_node *n)
{
	return container_of(n, struct dwu_region, node);
}

static __always_inline bool less(struct latch_tree_node *a,
				 struct latch_tree_node *b)
{
	return region_of(a)->start < region_of(b)->start;
}

static __always_inline int compare(void *key, struct latch_tree_node *node)
{
	unsigned long addr = (unsigned long)key;

	if (addr < region_of(node)->start)
		return -1;
	return addr >= region_of(node)->end;
}

static const struct latch_tree_ops tree_ops = { .less = less, .comp = compare };

const struct dwu_region *dwu_registry_find(unsigned long addr)
{
	struct latch_tree_node *node;

	/* Deep in idle, nothing would keep a region from being freed. */
	if (!rcu_is_watching())
		return NULL;
	node = latch_tree_find((void *)addr, &tree, &tree_ops);
	return node ? region_of(node) : NULL;
}

/* Every CPU's cache forgets all kernel addresses. */
static void new_salt(void)
{
	/* Pairs with dwu_registry_read_salt(). */
	smp_wmb();
	WRITE_ONCE(dwu_registry_salt, get_random_u64());
}

static void free_tables(const struct dwu_region *region)
{
	dwu_table_free(region->cfi.table);
	if (!region->orc_handed_on)
		dwu_table_free(region->orc.table);
}

static void free_region(struct rcu_head *rcu)
{
	struct dwu_region *region = container_of(rcu, struct dwu_region, rcu);

	free_tables(region);
	kfree(region);
}

static void retire(struct dwu_region *region)
{
	if (!region)
		return;
	latch_tree_erase(&region->node, &tree, &tree_ops);
	list_del(&region->link);
	new_salt();
	call_rcu(&region->rcu, free_region);
}

static struct dwu_region *owned_by(const struct module *mod, bool is_init)
{
	struct dwu_region *region;

	lockdep_assert_held(&dwu_registry_lock);
	list_for_each_entry(region, &dwu_regions, link)
		if (region->mod == mod && region->is_init == is_init)
			return region;
	return NULL;
}

/*
 * Registers a copy of @new, and takes over its tables, even on failure. It
 * replaces the owner's earlier region, but keeps that one's table from ORC.
 */
int dwu_registry_add(const struct dwu_region *new)
{
	struct dwu_region *earlier = owned_by(new->mod, new->is_init);
	struct dwu_region *region = kmemdup(new, sizeof(*new), GFP_KERNEL);

	if (!region) {
		free_tables(new);
		return -ENOMEM;
	}
	if (earlier && earlier->orc.table && !region->orc.table) {
		region->orc = earlier->orc;
		region->start = min(region->start, earlier->start);
		region->end = max(region->end, earlier->end);
		earlier->orc_handed_on = true;
	}

	/* In this order, so that a walk always finds one of the two. */
	latch_tree_insert(&region->node, &tree, &tree_ops);
	list_add_tail(&region->link, &dwu_regions);
	retire(earlier);
	/* Code that had no table can have a frame pointer's rule cached. */
	new_salt();
	return 0;
}

bool dwu_registry_has(const struct module *mod, bool is_init)
{
	return owned_by(mod, is_init);
}

void dwu_registry_remove(const struct module *mod, bool is_init)
{
	retire(owned_by(mod, is_init));
}

void __init dwu_registry_init(void)
{
	new_salt();
}

void dwu_registry_exit(void)
{
	struct dwu_region *region, *next;

	mutex_lock(&dwu_registry_lock);
	list_for_each_entry_safe(region, next, &dwu_regions, link)
		retire(region);
	mutex_unlock(&dwu_registry_lock);
	rcu_barrier();
}
