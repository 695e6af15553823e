// SPDX-License-Identifier: GPL-2.0
#include "ustack/refresh.h"

#include "compat/memcg.h"
#include "ustack/background.h"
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

static enum dwu_read_result read_or_hand_over(struct dwu_space *space,
					      struct dwu_read *read)
{
	size_t compiled = READ_ONCE(space->compiled);
	enum dwu_read_result result = DWU_READ_TOO_LARGE;

	read->max_size =
		max_t(size_t, OWN_CFI_BYTES - compiled, TINY_CFI_BYTES);
	read->size = 0;
	if (!READ_ONCE(read->file->is_queued))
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
	struct dwu_range range;

	if (!dwu_mmap_read_lock(read.mm, read.may_wait))
		return prefault;
	range = dwu_space_update(space, read.mm);
	mmap_read_unlock(read.mm);

	while (!dwu_spaces_should_quit() && next_file(space, &range, &read)) {
		if (read_or_hand_over(space, &read) == DWU_READ_PREFAULT) {
			/* The next round comes back to it. */
			dwu_space_mark(space, read.addr, range.start);
			prefault = read.prefault;
		}
		dwu_file_put(read.file);
	}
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

static bool update_from_outside(struct dwu_space *space, struct mm_struct *mm)
{
	struct mem_cgroup *memcg, *own;

	if (!mmap_read_trylock(mm))
		return false;
	memcg = get_mem_cgroup_from_mm(mm);
	own = set_active_memcg(memcg);
	dwu_space_update(space, mm);
	set_active_memcg(own);
	mem_cgroup_put(memcg);
	mmap_read_unlock(mm);
	return true;
}

/*
 * Refreshes a process that was there before the profile, from a kernel worker.
 * If its mmap_lock is busy, the process is left to do so itself.
 */
void dwu_refresh_from_outside(struct task_struct *task)
{
	struct dwu_range all = { 0, ULONG_MAX };
	struct dwu_read read = {
		.mm = get_task_mm(task),
		.user = dwu_user_of(task),
	};
	struct dwu_space *space;

	if (!read.mm)
		return;
	space = dwu_space_get(read.mm);
	if (space && !update_from_outside(space, read.mm))
		dwu_refresh_queue(task, false);

	/* Should it exit meanwhile, its memory must not wait for a compile. */
	mmgrab(read.mm);
	mmput_async(read.mm);
	if (space) {
		while (!dwu_spaces_should_quit() &&
		       next_file(space, &all, &read)) {
			dwu_read_table(&read);
			dwu_file_put(read.file);
		}
		dwu_space_put(space);
	}
	mmdrop(read.mm);
}
