// SPDX-License-Identifier: GPL-2.0
#include "ustack/map.h"

#include "ustack/gfp.h"

/*
 * A cgroup that is at its limit must not cost its processes their stacks, so it
 * is not charged for a map of ordinary size.
 */
#define NR_FREE_MAPPINGS 512

struct search {
	unsigned long addr;
	struct dwu_mapping *found;
};

static bool less(struct latch_tree_node *a, struct latch_tree_node *b)
{
	return dwu_mapping_of(a)->start < dwu_mapping_of(b)->start;
}

/* The last mapping on the way down that ends after the address is the first. */
static int compare_and_note(void *key, struct latch_tree_node *node)
{
	struct search *search = key;
	int order = dwu_map_compare((void *)search->addr, node);

	if (order <= 0)
		search->found = dwu_mapping_of(node);
	return order;
}

static const struct latch_tree_ops tree_ops = {
	.less = less,
	.comp = compare_and_note,
};

/* Returns the lowest mapping that overlaps a range, or NULL. @map may be NULL. */
struct dwu_mapping *dwu_map_first(struct dwu_map *map, unsigned long start,
				  unsigned long end)
{
	struct search search = { .addr = start };

	if (!map || start >= end)
		return NULL;
	latch_tree_find(&search, &map->tree, &tree_ops);
	if (!search.found || READ_ONCE(search.found->start) >= end)
		return NULL;
	return search.found;
}

static void draw_salt(struct dwu_map *map)
{
	/* Pairs with dwu_map_salt(). */
	smp_store_release(&map->salt, get_random_u64());
	map->lost_anon = false;
}

/* Adds the part of @model from @start on. */
static int insert(struct dwu_map *map, const struct dwu_mapping *model,
		  unsigned long start)
{
	gfp_t gfp = map->count < NR_FREE_MAPPINGS ? DWU_GFP : DWU_GFP_CHARGED;
	struct dwu_mapping *mapping = kmalloc(sizeof(*mapping), gfp);

	if (!mapping)
		return -ENOMEM;
	*mapping = *model;
	mapping->start = start;
	dwu_file_hold(mapping->file);
	latch_tree_insert(&mapping->node, &map->tree, &tree_ops);
	map->count++;
	return 0;
}

static void free_mapping(struct rcu_head *rcu)
{
	struct dwu_mapping *mapping =
		container_of(rcu, struct dwu_mapping, rcu);

	dwu_file_put(mapping->file);
	kfree(mapping);
}

static void free_map(struct rcu_head *rcu)
{
	struct dwu_map *map = container_of(rcu, struct dwu_map, rcu);
	struct dwu_mapping *mapping, *next;

	rbtree_postorder_for_each_entry_safe(mapping, next, &map->tree.tree[0],
					     node.node[0])
		free_mapping(&mapping->rcu);
	kfree(map);
}

/* For any context but NMI. @map may be NULL. */
void dwu_map_put(struct dwu_map *map)
{
	if (map && refcount_dec_and_test(&map->refs))
		call_rcu(&map->rcu, free_map);
}

/* The copy has its own salt, since the two maps will differ from now on. */
static struct dwu_map *copy(struct dwu_map *old)
{
	struct dwu_map *map = kzalloc(sizeof(*map), DWU_GFP);
	const struct dwu_mapping *mapping;
	unsigned long addr = 0;

	if (!map)
		return NULL;
	seqcount_latch_init(&map->tree.seq);
	refcount_set(&map->refs, 1);
	draw_salt(map);

	while ((mapping = dwu_map_first(old, addr, ULONG_MAX))) {
		if (insert(map, mapping, mapping->start)) {
			free_map(&map->rcu);
			return NULL;
		}
		addr = mapping->end;
	}
	return map;
}

static bool unshare(struct dwu_map **map)
{
	if (!*map || refcount_read(&(*map)->refs) > 1)
		*map = copy(*map);
	return *map;
}

static bool is_same_code(const struct dwu_mapping *a,
			 const struct dwu_mapping *b)
{
	return a->file == b->file && a->bias == b->bias &&
	       a->is_constant == b->is_constant &&
	       a->is_hidden == b->is_hidden && a->is_data == b->is_data;
}

/* Takes a range out of @old. If a split fails, the upper part is lost too. */
static int trim(struct dwu_map *map, struct dwu_mapping *old,
		unsigned long start, unsigned long end)
{
	int err = 0;

	if (old->start < start) {
		if (old->end > end)
			err = insert(map, old, end);
		WRITE_ONCE(old->end, start);
	} else if (old->end > end) {
		WRITE_ONCE(old->start, end);
	} else {
		latch_tree_erase(&old->node, &map->tree, &tree_ops);
		map->count--;
		call_rcu(&old->rcu, free_mapping);
	}
	return err;
}

/*
 * Empties a range, for @new if that is not NULL. A file's cached rules must go
 * with it. All that the cache says of anonymous code is that it has no table,
 * and that can stay until a file is mapped.
 */
static int clear(struct dwu_map *map, unsigned long start, unsigned long end,
		 const struct dwu_mapping *new)
{
	struct dwu_mapping *old;
	bool adds_file = new ? !!new->file : false;
	bool lost_file = false;
	int err = 0;

	while ((old = dwu_map_first(map, start, end))) {
		if (!new || !is_same_code(old, new)) {
			if (old->file)
				lost_file = true;
			else if (!old->is_data)
				map->lost_anon = true;
		}
		err = trim(map, old, start, end) ?: err;
	}
	if (lost_file || (adds_file && map->lost_anon))
		draw_salt(map);
	return err;
}

/**
 * dwu_map_set() - put a mapping in place of whatever it overlaps
 * @map: the map, or a NULL pointer for an empty one
 * @new: the mapping, which is copied
 *
 * The caller keeps out other writers, and those who would share the map. If the
 * map has to change while it is shared, *@map becomes a copy, or NULL if there
 * is no memory for one. The caller then still has its reference to the old one.
 *
 * Return: 0 or -ENOMEM. After an error the map lacks some mappings, but it
 * holds no wrong one.
 */
int dwu_map_set(struct dwu_map **map, const struct dwu_mapping *new)
{
	struct dwu_mapping *old = dwu_map_first(*map, new->start, new->end);
	int err;

	if (old && is_same_code(old, new) && old->start <= new->start &&
	    old->end >= new->end)
		return 0;
	if (!unshare(map))
		return -ENOMEM;

	old = dwu_map_first(*map, new->start, new->end);
	if (!old || !is_same_code(old, new)) {
		err = clear(*map, new->start, new->end, new);
		return insert(*map, new, new->start) ?: err;
	}
	/* Grow it where it is, as other threads may be running in it. */
	err = clear(*map, old->end, new->end, new);
	WRITE_ONCE(old->start, min(old->start, new->start));
	WRITE_ONCE(old->end, max(old->end, new->end));
	return err;
}

/* Removes the code in a range. The rest is as for dwu_map_set(). */
int dwu_map_clear(struct dwu_map **map, unsigned long start, unsigned long end)
{
	if (!dwu_map_first(*map, start, end))
		return 0;
	return unshare(map) ? clear(*map, start, end, NULL) : -ENOMEM;
}
