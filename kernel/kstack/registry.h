/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of the kernel and its modules, by address. */
#ifndef DWU_REGISTRY_H
#define DWU_REGISTRY_H

#include <linux/mutex.h>
#include <linux/rbtree_latch.h>

#include "core/table/table.h"

struct module;

/* A table, or NULL, in which an address is looked up by its offset from @base. */
struct dwu_placed_table {
	const struct dwu_table *table;
	unsigned long base;
};

/*
 * Immutable once registered, and freed by RCU, so any context may read it with
 * preemption off. A module has one for its text, and one for its init text.
 */
struct dwu_region {
	unsigned long start;
	unsigned long end;
	struct dwu_placed_table cfi;
	struct dwu_placed_table orc;
	const struct module *mod; /* NULL for the kernel */
	bool is_init;
	bool orc_handed_on; /* to the region that replaced this one */
	struct latch_tree_node node;
	struct list_head link;
	struct rcu_head rcu;
};

/* Serialises changes. While it is held, no module can finish unloading. */
extern struct mutex dwu_registry_lock;
extern struct list_head dwu_regions;
extern u64 dwu_registry_salt;

int dwu_registry_add(const struct dwu_region *new);
bool dwu_registry_has(const struct module *mod, bool is_init);
void dwu_registry_remove(const struct module *mod, bool is_init);
const struct dwu_region *dwu_registry_find(unsigned long addr);
void dwu_registry_init(void);
void dwu_registry_exit(void);

/* The rule cache's salt for kernel addresses. */
static __always_inline u64 dwu_registry_read_salt(void)
{
	u64 salt = READ_ONCE(dwu_registry_salt);

	/* Pairs with new_salt(): a walk with it sees the tree it stands for. */
	smp_rmb();
	return salt;
}

#endif /* DWU_REGISTRY_H */
