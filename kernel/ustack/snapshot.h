/* SPDX-License-Identifier: GPL-2.0 */
/* The executable mappings of an address space at one moment. */
#ifndef DWU_SNAPSHOT_H
#define DWU_SNAPSHOT_H

#include <linux/refcount.h>

#include "ustack/file.h"

/* An address less @bias is its offset in @file. */
struct dwu_mapping {
	unsigned long start;
	unsigned long end;
	unsigned long bias;
	struct dwu_file *file;
};

/*
 * Immutable, shared across fork, and freed by RCU. @mappings are sorted, and
 * each holds its file. @salt is the rule cache's.
 */
struct dwu_snapshot {
	u64 salt;
	unsigned int count;
	refcount_t refs;
	struct rcu_head rcu;
	struct dwu_mapping mappings[];
};

struct dwu_snapshot *dwu_snapshot_take(struct mm_struct *mm,
				       struct dwu_snapshot *old,
				       unsigned long start, unsigned long end);
void dwu_snapshot_put(struct dwu_snapshot *snapshot);
void dwu_snapshot_throttle(void);

static inline struct dwu_snapshot *dwu_snapshot_get(struct dwu_snapshot *snap)
{
	if (snap)
		refcount_inc(&snap->refs);
	return snap;
}

/* Returns the index of the first mapping that ends after @addr. */
static inline unsigned int dwu_snapshot_seek(const struct dwu_snapshot *snap,
					     unsigned long addr)
{
	unsigned int low = 0, high = snap->count;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (snap->mappings[middle].end <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns the first mapping that overlaps a range, or NULL. */
static inline const struct dwu_mapping *
dwu_snapshot_find(const struct dwu_snapshot *snap, unsigned long start,
		  unsigned long end)
{
	unsigned int i = dwu_snapshot_seek(snap, start);

	return i < snap->count && snap->mappings[i].start < end ?
		       &snap->mappings[i] :
		       NULL;
}

#endif /* DWU_SNAPSHOT_H */
