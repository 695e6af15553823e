// SPDX-License-Identifier: GPL-2.0
#include "ustack/space.h"

#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "ustack/gfp.h"
#include "ustack/reserve.h"

/* ARRAY_SIZE() would not do: without CONFIG_SMP, a lock has no size. */
#define NR_LOCKS 512

#define RESCAN_INTERVAL (HZ / 10)

struct hlist_head dwu_spaces[1 << DWU_SPACE_HASH_BITS];

/* Each protects a few buckets, so that fork, exec and exit share no lock. */
static raw_spinlock_t locks[NR_LOCKS];
static bool enabled;

static raw_spinlock_t *lock_of(unsigned int hash)
{
	return &locks[hash % NR_LOCKS];
}

/* A new space is stale all over. */
static void init_space(struct dwu_space *space, const struct mm_struct *mm)
{
	*space = (struct dwu_space){
		.mm = mm,
		.stale.end = ULONG_MAX,
		.refs = REFCOUNT_INIT(1),
		.rescan_at = jiffies,
	};
	raw_spin_lock_init(&space->lock);
	mutex_init(&space->mutex);
}

/* For any context but NMI. */
void dwu_space_put(struct dwu_space *space)
{
	if (!refcount_dec_and_test(&space->refs))
		return;
	dwu_map_put(rcu_dereference_protected(space->map, true));
	kfree_rcu(space, rcu);
}

/* Takes over the reference to @space. Fails if there is one for its mm already. */
static bool add(struct dwu_space *space)
{
	unsigned int hash = dwu_space_hash(space->mm);
	bool added;

	raw_spin_lock(lock_of(hash));
	added = dwu_spaces_are_enabled() && !dwu_space_find(space->mm);
	if (added)
		hlist_add_head_rcu(&space->node, &dwu_spaces[hash]);
	raw_spin_unlock(lock_of(hash));

	if (!added)
		dwu_space_put(space);
	return added;
}

static struct dwu_space *find_and_hold(const struct mm_struct *mm)
{
	struct dwu_space *space;

	rcu_read_lock_sched();
	space = dwu_space_find(mm);
	if (space && !refcount_inc_not_zero(&space->refs))
		space = NULL;
	rcu_read_unlock_sched();
	return space;
}

/* Finds or adds the space of @mm, of which the caller is a user. May fail. */
struct dwu_space *dwu_space_get(const struct mm_struct *mm)
{
	struct dwu_space *space = find_and_hold(mm);

	if (space || !dwu_spaces_are_enabled())
		return space;
	space = kmalloc(sizeof(*space), DWU_GFP);
	if (!space)
		return NULL;
	init_space(space, mm);
	add(space);
	return find_and_hold(mm);
}

/*
 * Shares @parent's map, and where it is stale. The caller has preemption off, and
 * holds @parent's mmap_lock for writing, so no update is under way.
 */
void dwu_space_inherit(const struct mm_struct *child,
		       const struct mm_struct *parent)
{
	struct dwu_space *from = dwu_space_find(parent), *to;
	struct dwu_map *map = dwu_space_map(from);

	if (!map || READ_ONCE(from->lacks_memory))
		return;
	to = dwu_reserve_take();
	if (!to)
		return;
	init_space(to, child);
	to->interp_at = READ_ONCE(from->interp_at);
	/* Tracking may be ending, and have taken @from away. */
	if (refcount_inc_not_zero(&map->refs)) {
		RCU_INIT_POINTER(to->map, map);
		raw_spin_lock(&from->lock);
		to->stale = from->stale;
		raw_spin_unlock(&from->lock);
	}
	add(to);
}

void dwu_space_remove(const struct mm_struct *mm)
{
	raw_spinlock_t *lock = lock_of(dwu_space_hash(mm));
	struct dwu_space *space;

	raw_spin_lock(lock);
	space = dwu_space_find(mm);
	if (space)
		hlist_del_rcu(&space->node);
	raw_spin_unlock(lock);

	if (space)
		dwu_space_put(space);
}

/* Notes that a range has changed, for the next update. */
void dwu_space_mark(struct dwu_space *space, unsigned long start,
		    unsigned long end)
{
	struct dwu_range *stale = &space->stale;

	raw_spin_lock(&space->lock);
	stale->start = stale->end ? min(stale->start, start) : start;
	WRITE_ONCE(stale->end, max(stale->end, end));
	raw_spin_unlock(&space->lock);
}

/*
 * A sample lacks a mapping or a table, and wants all VMAs looked at. Returns
 * true if an update should follow. That is rate-limited, in case an update does
 * not help. For any context.
 */
bool dwu_space_suspect(struct dwu_space *space)
{
	if (time_before(jiffies, READ_ONCE(space->rescan_at)))
		return false;
	WRITE_ONCE(space->rescan_at, jiffies + RESCAN_INTERVAL);
	WRITE_ONCE(space->wants_rescan, true);
	return true;
}

static struct dwu_range take_stale(struct dwu_space *space)
{
	struct dwu_range range;

	raw_spin_lock(&space->lock);
	range = space->stale;
	WRITE_ONCE(space->stale.end, 0);
	raw_spin_unlock(&space->lock);

	if (!READ_ONCE(space->wants_rescan))
		return range;
	WRITE_ONCE(space->wants_rescan, false);
	WRITE_ONCE(space->lacks_memory, false);
	return (struct dwu_range){ 0, ULONG_MAX };
}

/* A private mapping keeps VM_ACCOUNT or an anon_vma once it has been writable. */
static bool is_constant(struct vm_area_struct *vma, const struct dwu_file *file)
{
	if (!file || file == &dwu_file_uprobes || vma->anon_vma ||
	    vma->vm_flags & (VM_WRITE | VM_ACCOUNT | VM_MAYSHARE))
		return false;
	return !vma->vm_file ||
	       !(vma->vm_file->f_mode & FMODE_WRITE ||
		 mapping_writably_mapped(vma->vm_file->f_mapping));
}

static int set_vma(struct dwu_map **map, struct vm_area_struct *vma)
{
	struct dwu_mapping new = { vma->vm_start, vma->vm_end };
	const struct dwu_mapping *old = dwu_map_first(*map, new.start, new.end);
	int err;

	new.is_hidden = dwu_vma_is_hidden(vma);
	new.is_data = !(vma->vm_flags & VM_EXEC);
	if (!new.is_data)
		new.file = dwu_file_get(vma, old ? old->file : NULL);
	if (IS_ERR(new.file)) {
		dwu_map_clear(map, new.start, new.end);
		return PTR_ERR(new.file);
	}
	if (new.file)
		new.bias = vma->vm_start - (vma->vm_pgoff << PAGE_SHIFT);
	new.is_constant = is_constant(vma, new.file);
	err = dwu_map_set(map, &new);
	dwu_file_put(new.file);
	return err;
}

/* Makes @map agree with the VMAs in @range. Returns false if memory ran out. */
static bool copy_vmas(struct dwu_map **map, struct mm_struct *mm,
		      struct dwu_range range)
{
	unsigned long done = range.start;
	struct vm_area_struct *vma;
	bool failed = false;

	for (unsigned long addr = range.start; addr < range.end;
	     addr = vma->vm_end) {
		vma = find_vma(mm, addr);
		if (!vma || vma->vm_start >= range.end)
			break;
		if (!dwu_vma_is_listed(vma))
			continue;
		failed |= dwu_map_clear(map, done, vma->vm_start);
		failed |= set_vma(map, vma);
		done = vma->vm_end;
		cond_resched();
	}
	return !dwu_map_clear(map, done, range.end) && !failed;
}

/*
 * Brings the map up to date, and returns the range that was looked at. The
 * caller holds mmap_lock for reading. A change is marked once the VMAs show it,
 * or under the write lock, so none is lost.
 */
struct dwu_range dwu_space_update(struct dwu_space *space, struct mm_struct *mm)
{
	struct dwu_range range = {};
	struct dwu_map *old, *map;

	if (mutex_lock_killable(&space->mutex))
		return range;
	range = take_stale(space);
	old = rcu_dereference_protected(space->map,
					lockdep_is_held(&space->mutex));
	/* Anonymous mappings go unseen, so sweep them out once they dominate. */
	if (old && old->count > 2 * mm->map_count)
		range = (struct dwu_range){ 0, ULONG_MAX };
	map = old;
	if (!copy_vmas(&map, mm, range))
		WRITE_ONCE(space->lacks_memory, true);
	if (map != old) {
		rcu_assign_pointer(space->map, map);
		dwu_map_put(old);
	}
	mutex_unlock(&space->mutex);
	return range;
}

/*
 * May the task read the resident page at @addr? False if that is not known. For
 * any context. @space may be NULL.
 */
bool dwu_space_may_read(const struct dwu_space *space, unsigned long addr)
{
	struct dwu_map *map = dwu_space_map(space);
	const struct dwu_mapping *mapping = dwu_map_first(map, addr, addr + 1);

	return map && !READ_ONCE(space->lacks_memory) &&
	       !(mapping && mapping->is_hidden);
}

static void empty_bucket(unsigned int hash)
{
	struct hlist_node *next;
	struct dwu_space *space;

	raw_spin_lock(lock_of(hash));
	hlist_for_each_entry_safe(space, next, &dwu_spaces[hash], node) {
		hlist_del_rcu(&space->node);
		dwu_space_put(space);
	}
	raw_spin_unlock(lock_of(hash));
}

/* Enable only while every change to every address space is reported. */
void dwu_spaces_enable(bool enable)
{
	WRITE_ONCE(enabled, enable);
	for (unsigned int i = 0; !enable && i < ARRAY_SIZE(dwu_spaces); i++)
		empty_bucket(i);
}

bool dwu_spaces_are_enabled(void)
{
	return READ_ONCE(enabled);
}

/* For long jobs: is nobody waiting for the result any more? */
bool dwu_spaces_should_quit(void)
{
	return !dwu_spaces_are_enabled() || fatal_signal_pending(current);
}

void dwu_spaces_init(void)
{
	for (unsigned int i = 0; i < NR_LOCKS; i++)
		raw_spin_lock_init(&locks[i]);
}
