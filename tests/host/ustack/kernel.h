/* SPDX-License-Identifier: GPL-2.0 */
/* What the tested parts of ustack/ take from the kernel, for one thread. */
#ifndef KERNEL_H
#define KERNEL_H

#include <errno.h>
#include <limits.h>

#include "core/host.h"

#define READ_ONCE(x) (x)
#define WRITE_ONCE(x, value) ((x) = (value))
#define smp_load_acquire(p) (*(p)) /* no other CPU */
#define smp_store_release(p, value) (*(p) = (value)) /* likewise */
#define smp_rmb() barrier() /* likewise */
#define data_race(x) (x) /* likewise */
#define cmpxchg __sync_val_compare_and_swap

#define HZ 100
#define time_before(a, b) ((long)((a) - (b)) < 0)
extern unsigned long jiffies;

extern u64 nr_salts;
#define get_random_u64() (++nr_salts)

/* Allocations are counted, and number @failing_allocation fails. */
extern unsigned int nr_allocations, failing_allocation;
typedef int gfp_t;
#define DWU_GFP 0
#define DWU_GFP_CHARGED 0
#define kmalloc kzalloc
#define kfree free

static inline void *kzalloc(size_t size, int gfp)
{
	return ++nr_allocations == failing_allocation ? NULL : calloc(1, size);
}

struct rcu_head {
};
#define call_rcu(head, callback) callback(head)

typedef unsigned int refcount_t;
#define refcount_set(refs, value) (*(refs) = (value))
#define refcount_read(refs) (*(refs))
#define refcount_dec_and_test(refs) (!--*(refs))

struct dwu_file {
	int users;
};

static inline void dwu_file_hold(struct dwu_file *file)
{
	if (file)
		file->users++;
}

static inline void dwu_file_put(struct dwu_file *file)
{
	if (file)
		file->users--;
}

struct list_head {
	struct list_head *next, *prev;
};

#define list_for_each_entry(at, head, member)                       \
	for (struct list_head *link_ = (head)->next;                \
	     link_ != (head) &&                                     \
	     (at = container_of(link_, typeof(*at), member), true); \
	     link_ = link_->next)

static inline void list_add_tail(struct list_head *new, struct list_head *head)
{
	*new = (struct list_head){ head, head->prev };
	head->prev->next = new;
	head->prev = new;
}

static inline void list_del(struct list_head *old)
{
	old->prev->next = old->next;
	old->next->prev = old->prev;
}

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

#define list_del_init(old) (list_del(old), INIT_LIST_HEAD(old))
#define list_empty(head) ((head)->next == (head))
#define list_first_entry(head, type, member) \
	container_of((head)->next, type, member)

#define MAX_MAPPINGS 10000

/* The tree is a sorted array, which a search goes down as it would a tree. */
struct latch_tree_node {
};

struct latch_tree_root {
	unsigned int seq;
	unsigned int count;
	struct latch_tree_node *tree[MAX_MAPPINGS];
};

struct latch_tree_ops {
	bool (*less)(struct latch_tree_node *a, struct latch_tree_node *b);
	int (*comp)(void *key, struct latch_tree_node *node);
};

#define seqcount_latch_init(seq) (*(seq) = 0)
#define rbtree_postorder_for_each_entry_safe(at, next, root, ...) \
	for (unsigned int i_ = 0;                                 \
	     i_ < map->tree.count &&                              \
	     (next = at = dwu_mapping_of((root)[i_]), next);      \
	     i_++)

extern unsigned int nr_searches;

static inline struct latch_tree_node *
latch_tree_find(void *key, struct latch_tree_root *root,
		const struct latch_tree_ops *ops)
{
	nr_searches++;
	for (unsigned int low = 0, high = root->count; low < high;) {
		unsigned int middle = (low + high) / 2;
		int order = ops->comp(key, root->tree[middle]);

		if (!order)
			return root->tree[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

static inline void latch_tree_insert(struct latch_tree_node *node,
				     struct latch_tree_root *root,
				     const struct latch_tree_ops *ops)
{
	unsigned int i = root->count++;

	for (; i && ops->less(node, root->tree[i - 1]); i--)
		root->tree[i] = root->tree[i - 1];
	root->tree[i] = node;
}

static inline void latch_tree_erase(struct latch_tree_node *node,
				    struct latch_tree_root *root,
				    const struct latch_tree_ops *ops)
{
	unsigned int i = 0;

	while (root->tree[i] != node)
		i++;
	for (root->count--; i < root->count; i++)
		root->tree[i] = root->tree[i + 1];
}

#endif /* KERNEL_H */
