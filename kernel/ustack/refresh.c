// SPDX-License-Identifier: GPL-2.0
#include "ustack/refresh.h"

#include "ustack/background.h"
#include "ustack/interp.h"
#include "ustack/space.h"
#include "ustack/tables.h"

/*
 * A process compiles this much CFI itself. Past that, or once one of its files
 * has been too large, it is a large program, and compiles only tiny files.
 */
#define OWN_CFI_BYTES SZ_512K
#define TINY_CFI_BYTES SZ_16K
/* Pages can leave the cache as fast as they are faulted in. */
#define MAX_PREFAULTS 64

/* Moves @read to the next file in @range that needs a table, and holds it. */
static bool next_file(struct dwu_space *space, struct dwu_range *range,
		      struct dwu_read *read)
{
	const struct dwu_mapping *mapping;

	do {
		rcu_read_lock_sched();
		mapping = dwu_map_first(dwu_space_map(space), range->start,
					range->end);
		read->file = NULL;
		if (mapping) {
			read->addr = READ_ONCE(mapping->start);
			range->start =
				max(READ_ONCE(mapping->end), range->start + 1);
			if (mapping->file &&
			    dwu_file_wants_table(mapping->file, read->user))
				read->file = mapping->file;
			dwu_file_hold(read->file);
		}
		rcu_read_unlock_sched();
	} while (mapping && !read->file);
	return mapping;
}

/* If samples need @file now, one of the sampled tasks is to compile it. */
static bool claim_urgent(struct dwu_file *file)
{
	int misses = READ_ONCE(file->nr_misses);

	/* That task may be throttled, so another takes over in the end. */
	return misses >= DWU_URGENT_MISSES &&
	       cmpxchg(&file->nr_misses, misses, -16 * DWU_URGENT_MISSES) ==
		       misses;
}

static enum dwu_read_result read_or_hand_over(struct dwu_space *space,
					      struct dwu_read *read)
{
	size_t compiled = READ_ONCE(space->compiled);
	enum dwu_read_result result = DWU_READ_TOO_LARGE;
	bool is_urgent = claim_urgent(read->file);

	read->max_size = is_urgent ? DWU_MAX_SECTION_BYTES :
				     max_t(size_t, OWN_CFI_BYTES - compiled,
					   TINY_CFI_BYTES);
	read->size = 0;
	if (is_urgent || !READ_ONCE(read->file->is_queued))
		result = dwu_read_table(read);

	compiled = min_t(size_t, compiled + read->size, OWN_CFI_BYTES);
	if (result == DWU_READ_TOO_LARGE) {
		dwu_background_queue(read);
		compiled = OWN_CFI_BYTES;
	}
	WRITE_ONCE(space->compiled, compiled);
	return result;
}

static struct dwu_prefault refresh_own(struct dwu_space *space,
				       const struct dwu_work *work)
{
	struct dwu_read read = {
		.mm = current->mm,
		.user = dwu_user_of(current),
		.may_wait = work->may_wait,
		.may_prefault = work->rounds < MAX_PREFAULTS,
	};
	struct dwu_prefault prefault = {};
	struct dwu_range range, changed;

	if (!dwu_mmap_read_lock(read.mm, read.may_wait))
		return prefault;
	range = dwu_space_update(space, read.mm);
	changed = range;
	mmap_read_unlock(read.mm);

	while (!dwu_spaces_should_quit() && next_file(space, &range, &read)) {
		if (read_or_hand_over(space, &read) == DWU_READ_PREFAULT) {
			/* The next round comes back to it. */
			dwu_space_mark(space, read.addr, range.start);
			prefault = read.prefault;
		}
		dwu_file_put(read.file);
	}
	dwu_interp_locate(space, changed);
	return prefault;
}

struct dwu_prefault dwu_task_work(struct callback_head *head)
{
	struct dwu_work *work = container_of(head, struct dwu_work, head);
	struct dwu_prefault prefault = {};
	struct dwu_space *space;

	space = current->flags & PF_EXITING ? NULL : dwu_space_get(current->mm);
	if (space) {
		prefault = refresh_own(space, work);
		dwu_space_put(space);
	}

	work->rounds++;
	if (!prefault.size || dwu_task_work_add(current, head))
		dwu_work_done(work);
	return prefault;
}

/*
 * Updates the map of a process that was there before the profile, from a kernel
 * worker. If its mmap_lock is busy, the process is left to do so itself.
 */
void dwu_refresh_map(struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	struct dwu_space *space = mm ? dwu_space_get(mm) : NULL;

	if (space && mmap_read_trylock(mm)) {
		dwu_space_update(space, mm);
		mmap_read_unlock(mm);
	} else if (space) {
		dwu_refresh_queue(task, false);
	}
	if (space)
		dwu_space_put(space);
	if (mm)
		mmput_async(mm);
}

static void get_tables(struct task_struct *task, size_t max_size)
{
	struct dwu_range all = { 0, ULONG_MAX };
	struct dwu_read read = {
		.mm = get_task_mm(task),
		.user = dwu_user_of(task),
		.max_size = max_size,
	};
	struct dwu_space *space;

	if (!read.mm)
		return;
	space = dwu_space_get(read.mm);
	/* Should it exit meanwhile, its memory must not wait for a compile. */
	mmgrab(read.mm);
	mmput_async(read.mm);
	if (space) {
		while (!dwu_spaces_should_quit() &&
		       next_file(space, &all, &read)) {
			dwu_read_table(&read);
			dwu_file_put(read.file);
		}
		dwu_interp_locate(space, (struct dwu_range){ 0, ULONG_MAX });
		dwu_space_put(space);
	}
	mmdrop(read.mm);
}

/* These two then get its tables: first the quick ones, and later the rest. */
void dwu_refresh_small_tables(struct task_struct *task)
{
	get_tables(task, OWN_CFI_BYTES);
}

void dwu_refresh_large_tables(struct task_struct *task)
{
	get_tables(task, 0);
}
