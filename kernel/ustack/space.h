/* SPDX-License-Identifier: GPL-2.0 */
/* Each address space's map, and the range where that is out of date. */
#ifndef DWU_SPACE_H
#define DWU_SPACE_H

#include <linux/hash.h>
#include <linux/pkeys.h>
#include <linux/rculist.h>

#include "compat/compat.h"
#include "ustack/map.h"

#define DWU_SPACE_HASH_BITS 12

/* Empty if @end is 0. */
struct dwu_range {
	unsigned long start;
	unsigned long end;
};

/**
 * struct dwu_space - an address space; walks and hooks read it under RCU
 * @node: in dwu_spaces[]
 * @mm: the key. There is no reference: the entry goes in exit_mmap().
 * @map: NULL until the first update; set under @mutex
 * @stale: where @map may be wrong
 * @lock: protects @stale
 * @refs: one for dwu_spaces[], and one for each refresh under way
 * @rescan_at: in jiffies, when a sample may next ask for a rescan
 * @wants_rescan: a sample has asked
 * @lacks_memory: since the last rescan, an allocation for @map has failed
 * @compiled: bytes of CFI that its own threads have compiled; only a guide
 * @interp_at: where an interpreter was last found, or 0; @map has the last word
 * @mutex: held while @map is updated; nests inside mmap_lock
 * @rcu: for freeing
 */
struct dwu_space {
	struct hlist_node node;
	const struct mm_struct *mm;
	struct dwu_map __rcu *map;
	struct dwu_range stale;
	raw_spinlock_t lock;
	refcount_t refs;
	unsigned long rescan_at;
	bool wants_rescan;
	bool lacks_memory;
	u32 compiled;
	unsigned long interp_at;
	struct mutex mutex;
	struct rcu_head rcu;
};

extern struct hlist_head dwu_spaces[1 << DWU_SPACE_HASH_BITS];

void dwu_spaces_init(void);
void dwu_spaces_enable(bool enable);
bool dwu_spaces_are_enabled(void);
bool dwu_spaces_should_quit(void);

struct dwu_space *dwu_space_get(const struct mm_struct *mm);
void dwu_space_put(struct dwu_space *space);
void dwu_space_inherit(const struct mm_struct *child,
		       const struct mm_struct *parent);
void dwu_space_remove(const struct mm_struct *mm);
void dwu_space_mark(struct dwu_space *space, unsigned long start,
		    unsigned long end);
bool dwu_space_suspect(struct dwu_space *space);
struct dwu_range dwu_space_update(struct dwu_space *space,
				  struct mm_struct *mm);
bool dwu_space_may_read(const struct dwu_space *space, unsigned long addr);

/* Can NUMA balancing make pages inaccessible, now or later? */
static inline bool dwu_may_be_hinted(void)
{
	return __is_defined(DWU_HAS_HINTED_PAGES) && nr_node_ids > 1;
}

/*
 * Could @vma have pages that look like NUMA balancing's, but that the task may
 * not read? Guard pages and reserved ranges mostly have never had any.
 */
static inline bool dwu_vma_is_hidden(struct vm_area_struct *vma)
{
	if (!dwu_may_be_hinted())
		return false;
	return vma_pkey(vma) ||
	       (!(vma->vm_flags & (VM_READ | VM_WRITE)) &&
		(vma->vm_flags & VM_EXEC || vma->anon_vma || vma->vm_file));
}

/* Does @vma belong in the map? */
static inline bool dwu_vma_is_listed(struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_EXEC || dwu_vma_is_hidden(vma);
}

static inline unsigned int dwu_space_hash(const struct mm_struct *mm)
{
	return hash_ptr(mm, DWU_SPACE_HASH_BITS);
}

/* For any context, with preemption off. */
static inline struct dwu_space *dwu_space_find(const struct mm_struct *mm)
{
	struct hlist_head *bucket = &dwu_spaces[dwu_space_hash(mm)];
	struct dwu_space *space;

	hlist_for_each_entry_rcu_notrace(space, bucket, node)
		if (space->mm == mm)
			return space;
	return NULL;
}

/* Likewise. @space may be NULL. */
static inline struct dwu_map *dwu_space_map(const struct dwu_space *space)
{
	return space ? rcu_dereference_sched(space->map) : NULL;
}

#endif /* DWU_SPACE_H */
