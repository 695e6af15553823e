// SPDX-License-Identifier: GPL-2.0
#include "tasks.h"

#include <errno.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "held.h"
#include "process/thread.h"

struct mmap_record {
	struct perf_event_header header;
	pid_t pid;
	pid_t tid;
	u64 start;
	u64 size;
	u64 offset;
	u32 major;
	u32 minor;
	u64 inode;
	u64 generation;
	u32 protection;
	u32 flags;
	char name[];
};

struct comm_record {
	struct perf_event_header header;
	pid_t pid;
	pid_t tid;
	char name[];
};

/* For fork() and exit() */
struct task_record {
	struct perf_event_header header;
	pid_t pid;
	pid_t parent;
	pid_t tid;
};

static struct dict tasks;

static void renew(struct task *task)
{
	static u32 last;

	last += 2;
	task->version = last;
}

/* What it has is kept if /proc has no more to say. */
static void read_maps(struct task *task, pid_t tid)
{
	struct maps maps;

	task->is_fresh = true;
	if (maps_read(&maps, tid) && (maps.count || !task->maps.count)) {
		swap(task->maps, maps);
		hold_root(&task->maps);
	}
	maps_deinit(&maps);
	renew(task);
}

static void drop_code(struct task *task)
{
	if (task->generated)
		generated_finish(task->generated);
	task->generated = NULL;
	free(task->maps.all);
	task->maps.all = NULL;
	task->maps.count = 0;
	renew(task);
}

static struct task *task_find(pid_t pid)
{
	return dict_find(&tasks, &pid, sizeof(pid));
}

struct task *task_get(const struct stamp *stamp)
{
	struct task *task = task_find(stamp->pid);

	if (task)
		return task;
	task = dict_add(&tasks, &stamp->pid, sizeof(stamp->pid), sizeof(*task));
	task->pid = stamp->pid;
	task->name = intern_taken(thread_name(task->pid));
	/* Its exit may be past, and then no record will tell of it. */
	if (!*task->name) {
		task->name = intern_text("[unknown]");
		task->life = task->pid > 0 ? TASK_MAY_BE_GONE : TASK_RUNS;
	}
	read_maps(task, stamp->tid);
	return task;
}

u32 task_location(struct profile *profile, struct task *task, u64 address,
		  bool exact, bool is_leaf)
{
	/* A signal trampoline can be the first thing in its mapping. */
	struct mapping *m = maps_find(&task->maps, address) ?:
				    maps_find(&task->maps, address - 1);
	const struct held_file *file;

	/* Records can be lost, and mremap() makes none. */
	if (!m && is_leaf && !task->is_fresh) {
		read_maps(task, task->maps.pid);
		m = maps_find(&task->maps, address);
	}
	if (!m)
		return profile_label(profile, intern_text("[unknown]"));
	if (!m->file) {
		/* It may have entered a container since it was last looked at. */
		if (!task->is_fresh)
			hold_root(&task->maps);
		m->file = hold_file(profile, &task->maps, m);
	}
	file = m->file;
	if (file->object)
		return profile_location(profile, file->object,
					address - m->start + m->offset, exact);
	if (!task->generated)
		task->generated =
			generated_new(profile, task->pid, &task->maps);
	return generated_location(task->generated, address, exact);
}

static void take_mmap(const struct mmap_record *r, const struct stamp *stamp)
{
	struct task *task = task_get(stamp);

	maps_insert(&task->maps, &(struct mapping){
					 .start = r->start,
					 .end = r->start + r->size,
					 .offset = r->offset,
					 .device = makedev(r->major, r->minor),
					 .inode = r->inode,
					 .name = intern_text(r->name),
				 });
	renew(task);
}

static void take_comm(const struct comm_record *r)
{
	struct task *task;

	if (r->pid != r->tid || r->pid <= 0)
		return;
	if (r->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		task = dict_get(&tasks, &r->pid, sizeof(r->pid), sizeof(*task));
		drop_code(task);
		task->pid = r->pid;
		task->life = TASK_RUNS;
		task->maps.pid = r->pid;
		task->maps.prefix = NULL;
		hold_root(&task->maps);
	} else {
		task = task_get(&(struct stamp){ r->pid, r->tid });
	}
	task->name = intern_text(r->name);
	task->root = 0;
}

static void take_fork(const struct task_record *r, const struct stamp *stamp)
{
	const struct task *parent;
	struct task *child;

	if (r->pid == r->parent || r->pid <= 0)
		return;
	parent = task_get(stamp);
	child = dict_get(&tasks, &r->pid, sizeof(r->pid), sizeof(*child));
	drop_code(child);
	*child = (struct task){ r->pid, parent->name, parent->maps,
				.version = child->version };
	child->maps.pid = r->pid;
	child->maps.all = NULL;
	child->maps.count = 0;
	for (size_t i = 0; i < parent->maps.count; i++)
		*array_add(child->maps.all, child->maps.count) =
			parent->maps.all[i];
}

/* Other threads may go on without the main one. */
static void take_exit(const struct task_record *r)
{
	struct task *task = r->pid == r->tid && r->pid > 0 ? task_find(r->pid) :
							     NULL;

	if (task)
		task->life = TASK_MAY_BE_GONE;
}

void tasks_take(const struct perf_event_header *record,
		const struct stamp *stamp)
{
	if (record->type == PERF_RECORD_MMAP2)
		take_mmap((const void *)record, stamp);
	else if (record->type == PERF_RECORD_COMM)
		take_comm((const void *)record);
	else if (record->type == PERF_RECORD_FORK)
		take_fork((const void *)record, stamp);
	else if (record->type == PERF_RECORD_EXIT)
		take_exit((const void *)record);
}

static void forget(struct task *task)
{
	drop_code(task);
	dict_remove(&tasks, task);
}

static bool is_gone(pid_t pid)
{
	return getpgid(pid) < 0 && errno == ESRCH;
}

/* One that is gone stays for a round more, until its last records are in. */
void tasks_tend(void)
{
	u64 now = clock_now(CLOCK_MONOTONIC);

	for (struct task *task = dict_next(&tasks, NULL), *next; task;
	     task = next) {
		next = dict_next(&tasks, task);
		task->is_fresh = false;
		if (task->life == TASK_GONE)
			forget(task);
		else if (task->life == TASK_MAY_BE_GONE && is_gone(task->pid))
			task->life = TASK_GONE;
		else if (task->generated &&
			 generated_tend(task->generated, now))
			renew(task);
	}
}

void tasks_finish(void)
{
	struct task *task;

	dict_for_each(task, &tasks)
		if (task->generated && task->life == TASK_RUNS)
			generated_ask_again(task->generated);
	dict_for_each(task, &tasks)
		drop_code(task);
	dict_clear(&tasks);
}
