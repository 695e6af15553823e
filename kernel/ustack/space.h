/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each address space's current snapshot. A walk cannot take mmap_lock, nor
 * read the maple tree without it, so it reads this instead.
 */
#ifndef DWU_SPACE_H
#define DWU_SPACE_H

#include <linux/hash.h>
#include <linux/rculist.h>

#include "ustack/snapshot.h"

#define DWU_SPACE_HASH_BITS 12

/**
 * struct dwu_space - an address space; read under RCU, changed under a lock
 * @node: in dwu_spaces[]
 * @mm: the key. There is no reference: the entry goes in exit_mmap().
 * @snapshot: NULL until the first is taken
 * @stale_start: from here ...
 * @stale_end: ... to here @snapshot may be wrong. 0 if it is all right.
 * @rescan_at: in jiffies, when a sample may next ask for a full rescan
 * @rcu: for freeing
 */
struct dwu_space {
	struct hlist_node node;
	const struct mm_struct *mm;
	struct dwu_snapshot __rcu *snapshot;
	unsigned long stale_start;
	unsigned long stale_end;
	unsigned long rescan_at;
	struct rcu_head rcu;
};

extern struct hlist_head dwu_spaces[1 << DWU_SPACE_HASH_BITS];

void dwu_spaces_init(void);
void dwu_spaces_deinit(void);
void dwu_spaces_enable(bool enable);
bool dwu_spaces_are_enabled(void);
bool dwu_spaces_should_quit(void);

bool dwu_space_mark(const struct mm_struct *mm, unsigned long start,
		    unsigned long end);
bool dwu_space_has_code(const struct mm_struct *mm, unsigned long start,
			unsigned long end);
bool dwu_space_suspect(const struct mm_struct *mm);
bool dwu_space_inherit(const struct mm_struct *child,
		       const struct mm_struct *parent);
void dwu_space_remove(const struct mm_struct *mm);
struct dwu_snapshot *dwu_space_refresh(struct mm_struct *mm);
bool dwu_mmap_read_lock(struct mm_struct *mm);

static inline struct hlist_head *dwu_space_bucket(const struct mm_struct *mm)
{
	return &dwu_spaces[hash_ptr(mm, DWU_SPACE_HASH_BITS)];
}

/* For any context, with preemption off. */
static inline struct dwu_space *dwu_space_find(const struct mm_struct *mm)
{
	struct dwu_space *space;

	hlist_for_each_entry_rcu_notrace(space, dwu_space_bucket(mm), node)
		if (space->mm == mm)
			return space;
	return NULL;
}

/* Likewise. */
static inline struct dwu_snapshot *
dwu_space_snapshot(const struct mm_struct *mm)
{
	struct dwu_space *space = dwu_space_find(mm);

	return space ? rcu_dereference_sched(space->snapshot) : NULL;
}

#endif /* DWU_SPACE_H */
