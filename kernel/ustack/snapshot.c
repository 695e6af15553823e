// SPDX-License-Identifier: GPL-2.0
#include "ustack/snapshot.h"

#include <linux/mm.h>

#include "compat/compat.h"
#include "core/bounds.h"

#define MAX_DYING_MAPPINGS (1 << 20)

static const struct dwu_snapshot empty;

/* In snapshots that wait for RCU. */
static atomic_long_t dying_mappings;

static void destroy(struct dwu_snapshot *snapshot)
{
	for (unsigned int i = 0; i < snapshot->count; i++)
		dwu_file_put(snapshot->mappings[i].file);
	kvfree(snapshot);
}

static void destroy_rcu(struct rcu_head *rcu)
{
	struct dwu_snapshot *snapshot =
		container_of(rcu, struct dwu_snapshot, rcu);

	atomic_long_sub(snapshot->count, &dying_mappings);
	destroy(snapshot);
}

/* For any context but NMI. */
void dwu_snapshot_put(struct dwu_snapshot *snapshot)
{
	if (!snapshot || !refcount_dec_and_test(&snapshot->refs))
		return;
	atomic_long_add(snapshot->count, &dying_mappings);
	call_rcu(&snapshot->rcu, destroy_rcu);
}

/* mprotect() in a loop could make snapshots faster than RCU frees them. */
void dwu_snapshot_throttle(void)
{
	if (atomic_long_read(&dying_mappings) > MAX_DYING_MAPPINGS)
		rcu_barrier();
}

static unsigned int count_code(struct mm_struct *mm, unsigned long start,
			       unsigned long end)
{
	VMA_ITERATOR(vmi, mm, start);
	struct vm_area_struct *vma;
	unsigned int count = 0;

	for_each_vma_range(vmi, vma, end)
		count += !!(vma->vm_flags & VM_EXEC);
	return count;
}

/* Copies what @old has between @start and @end. */
static void copy_old(struct dwu_snapshot *new, const struct dwu_snapshot *old,
		     unsigned long start, unsigned long end)
{
	for (unsigned int i = dwu_snapshot_seek(old, start);
	     i < old->count && old->mappings[i].start < end; i++) {
		struct dwu_mapping *copy = &new->mappings[new->count++];

		*copy = old->mappings[i];
		dwu_file_hold(copy->file);
	}
}

/* Adds up to @room of the mappings that are now between @start and @end. */
static bool copy_new(struct dwu_snapshot *new, struct mm_struct *mm,
		     unsigned long start, unsigned long end, unsigned int room)
{
	VMA_ITERATOR(vmi, mm, start);
	struct vm_area_struct *vma;

	for_each_vma_range(vmi, vma, end) {
		struct dwu_file *file;

		if (!(vma->vm_flags & VM_EXEC))
			continue;
		if (!room--)
			break;
		file = dwu_file_get(vma);
		if (!file)
			return false;

		/* It may have merged with a neighbour that we keep. */
		new->mappings[new->count++] = (struct dwu_mapping){
			.start = max(vma->vm_start, start),
			.end = min(vma->vm_end, end),
			.bias = vma->vm_start -
				(file->id.object ? vma->vm_pgoff << PAGE_SHIFT :
						   0),
			.file = file,
		};
	}
	return true;
}

/* Takes in each old mapping that the range touches, so that merges are seen. */
static unsigned int widen(const struct dwu_snapshot *old, unsigned long *start,
			  unsigned long *end)
{
	unsigned int i = dwu_snapshot_seek(old, *start - !!*start), count = 0;
	unsigned long limit = *end;

	for (; i < old->count && old->mappings[i].start <= limit; i++) {
		*start = min(*start, old->mappings[i].start);
		*end = max(*end, old->mappings[i].end);
		count++;
	}
	return count;
}

/**
 * dwu_snapshot_take() - make a snapshot
 * @mm: the address space, with mmap_lock held
 * @old: the previous snapshot, or NULL
 * @start: only from here ...
 * @end: ... to here can @old be out of date
 *
 * Mappings beyond %DWU_MAX_MAPPINGS are left out.
 *
 * Return: a reference to the snapshot, which is @old if nothing has changed;
 * or NULL if memory ran out.
 */
struct dwu_snapshot *dwu_snapshot_take(struct mm_struct *mm,
				       struct dwu_snapshot *old,
				       unsigned long start, unsigned long end)
{
	const struct dwu_snapshot *base = old ?: &empty;
	unsigned int kept = base->count - widen(base, &start, &end);
	unsigned int room =
		min(count_code(mm, start, end), DWU_MAX_MAPPINGS - kept);
	struct dwu_snapshot *new;

	new = kvmalloc(struct_size(new, mappings, kept + room),
		       GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!new)
		return NULL;
	new->count = 0;

	copy_old(new, base, 0, start);
	if (!copy_new(new, mm, start, end, room)) {
		destroy(new);
		return NULL;
	}
	copy_old(new, base, end, ULONG_MAX);

	if (old && new->count == old->count &&
	    !memcmp(new->mappings, old->mappings,
		    flex_array_size(new, mappings, new->count))) {
		destroy(new);
		return dwu_snapshot_get(old);
	}
	new->salt = get_random_u64();
	refcount_set(&new->refs, 1);
	return new;
}
