// SPDX-License-Identifier: GPL-2.0
#include "ustack/space.h"

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "ustack/reserve.h"

#define RESCAN_INTERVAL (HZ / 10)
#define LOCK_TRIES 500
#define REFRESH_TRIES 3

struct hlist_head dwu_spaces[1 << DWU_SPACE_HASH_BITS];

/* Protects the table, its entries and @enabled. Taken in hard interrupts. */
static DEFINE_RAW_SPINLOCK(lock);
static bool enabled;
static struct dwu_reserve reserve;

static struct dwu_snapshot *snapshot_of(struct dwu_space *space)
{
	return rcu_dereference_protected(space->snapshot,
					 lockdep_is_held(&lock));
}

/* A new space is stale all over. */
static struct dwu_space *find_or_add(const struct mm_struct *mm)
{
	struct dwu_space *space = dwu_space_find(mm);

	if (space || !enabled)
		return space;
	space = dwu_reserve_take(&reserve);
	if (space) {
		space->mm = mm;
		space->stale_end = ULONG_MAX;
		space->rescan_at = jiffies;
		hlist_add_head_rcu(&space->node, dwu_space_bucket(mm));
	}
	return space;
}

static void free_space(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct dwu_space, rcu));
}

static void remove_space(struct dwu_space *space)
{
	hlist_del_rcu(&space->node);
	dwu_snapshot_put(snapshot_of(space));
	call_rcu(&space->rcu, free_space);
}

static void mark(struct dwu_space *space, unsigned long start,
		 unsigned long end)
{
	space->stale_start = space->stale_end ? min(space->stale_start, start) :
						start;
	WRITE_ONCE(space->stale_end, max(space->stale_end, end));
}

/* Notes that a range has changed. Returns true if a refresh should follow. */
bool dwu_space_mark(const struct mm_struct *mm, unsigned long start,
		    unsigned long end)
{
	struct dwu_space *space;
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	space = find_or_add(mm);
	if (space)
		mark(space, start, end);
	raw_spin_unlock_irqrestore(&lock, flags);
	return space;
}

bool dwu_space_has_code(const struct mm_struct *mm, unsigned long start,
			unsigned long end)
{
	const struct dwu_snapshot *snapshot;
	bool found;

	rcu_read_lock_sched();
	snapshot = dwu_space_snapshot(mm);
	found = snapshot && dwu_snapshot_find(snapshot, start, end);
	rcu_read_unlock_sched();
	return found;
}

/*
 * A sample found something amiss, as after an mremap() of code. Returns true if
 * a refresh should follow; that is seldom, in case a refresh does not cure it.
 */
bool dwu_space_suspect(const struct mm_struct *mm)
{
	struct dwu_space *space;
	unsigned long flags;
	bool due;

	raw_spin_lock_irqsave(&lock, flags);
	space = dwu_space_find(mm);
	due = !space || time_after_eq(jiffies, space->rescan_at);
	if (space && due) {
		space->rescan_at = jiffies + RESCAN_INTERVAL;
		mark(space, 0, ULONG_MAX);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	return due;
}

/* Shares @parent's snapshot. Returns true if that is sure to be right. */
bool dwu_space_inherit(const struct mm_struct *child,
		       const struct mm_struct *parent)
{
	struct dwu_space *from, *to = NULL;
	unsigned long flags;
	bool right = false;

	raw_spin_lock_irqsave(&lock, flags);
	from = dwu_space_find(parent);
	if (from)
		to = find_or_add(child);
	if (to && !snapshot_of(to)) {
		rcu_assign_pointer(to->snapshot,
				   dwu_snapshot_get(snapshot_of(from)));
		/* Another thread can have mapped code since it was copied. */
		right = !from->stale_end && atomic_read(&parent->mm_users) == 1;
		if (right)
			WRITE_ONCE(to->stale_end, 0);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	return right;
}

void dwu_space_remove(const struct mm_struct *mm)
{
	struct dwu_space *space;
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	space = dwu_space_find(mm);
	if (space)
		remove_space(space);
	raw_spin_unlock_irqrestore(&lock, flags);
}

/* Whoever holds the lock may be stuck on a file, so never wait for it blindly. */
bool dwu_mmap_read_lock(struct mm_struct *mm)
{
	for (int i = 0; i < LOCK_TRIES && !dwu_spaces_should_quit(); i++) {
		if (mmap_read_trylock(mm))
			return true;
		usleep_range(50, 200);
	}
	return false;
}

/* Gets a reference to the snapshot, and the range where it is stale. */
static bool look(const struct mm_struct *mm, struct dwu_snapshot **snapshot,
		 unsigned long *start, unsigned long *end)
{
	struct dwu_space *space;

	raw_spin_lock_irq(&lock);
	space = find_or_add(mm);
	if (space) {
		*snapshot = dwu_snapshot_get(snapshot_of(space));
		*start = space->stale_start;
		*end = space->stale_end;
	}
	raw_spin_unlock_irq(&lock);
	return space;
}

/* Fails if the space is no longer as look() saw it. */
static bool publish(const struct mm_struct *mm, struct dwu_snapshot *old,
		    struct dwu_snapshot *new, unsigned long start,
		    unsigned long end)
{
	struct dwu_space *space;
	bool same;

	raw_spin_lock_irq(&lock);
	space = dwu_space_find(mm);
	same = space && snapshot_of(space) == old &&
	       space->stale_start == start && space->stale_end == end;
	if (same) {
		rcu_assign_pointer(space->snapshot, dwu_snapshot_get(new));
		WRITE_ONCE(space->stale_end, 0);
	}
	raw_spin_unlock_irq(&lock);

	if (same)
		dwu_snapshot_put(old);
	return same;
}

static struct dwu_snapshot *try_refresh(struct mm_struct *mm)
{
	struct dwu_snapshot *old, *new;
	unsigned long start, end;

	if (!look(mm, &old, &start, &end))
		return NULL;
	if (!end)
		return old;

	new = dwu_snapshot_take(mm, old, start, end);
	if (new && !publish(mm, old, new, start, end)) {
		dwu_snapshot_put(new);
		new = NULL;
	}
	dwu_snapshot_put(old);
	return new;
}

/*
 * Brings a space up to date, and returns a reference to its snapshot, or NULL.
 * The caller is one of @mm's users. Changes are marked with mmap_lock held for
 * writing, and taken in with it held for reading, so none is lost.
 */
struct dwu_snapshot *dwu_space_refresh(struct mm_struct *mm)
{
	struct dwu_snapshot *snapshot = NULL;

	dwu_snapshot_throttle();
	if (!dwu_mmap_read_lock(mm))
		return NULL;
	for (int i = 0; i < REFRESH_TRIES && !snapshot; i++)
		snapshot = try_refresh(mm);
	mmap_read_unlock(mm);
	return snapshot;
}

/* Enable only while every change to every address space is reported. */
void dwu_spaces_enable(bool enable)
{
	raw_spin_lock_irq(&lock);
	WRITE_ONCE(enabled, enable);
	raw_spin_unlock_irq(&lock);

	for (unsigned int i = 0; !enable && i < ARRAY_SIZE(dwu_spaces); i++) {
		struct hlist_node *next;
		struct dwu_space *space;

		if (hlist_empty(&dwu_spaces[i]))
			continue;
		raw_spin_lock_irq(&lock);
		hlist_for_each_entry_safe(space, next, &dwu_spaces[i], node)
			remove_space(space);
		raw_spin_unlock_irq(&lock);
	}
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
	dwu_reserve_init(&reserve, sizeof(struct dwu_space));
}

/* Spaces are disabled, and nothing uses them any more. */
void dwu_spaces_deinit(void)
{
	dwu_reserve_deinit(&reserve);
	rcu_barrier();
}
