// SPDX-License-Identifier: GPL-2.0
/*
 * A path alone does not say which file ran: each container has its own, and an
 * upgrade replaces it. Two things do. One is a build ID in the recording. The
 * other is the process itself, if it still runs.
 */
#include "origin.h"

#include "names/kernel.h"
#include "process/thread.h"

/* Bounds on the searches, for recordings with very many forks or mappings */
#define MAX_ANCESTORS 64
#define MAX_RELOADS 16
#define MAX_LOADS 4096

/* A mapping in the recording. @file is @name if it came with no build ID. */
struct load {
	pid_t pid;
	u64 start;
	u64 size;
	u64 offset;
	u64 inode;
	struct object *name;
	struct object *file;
	const struct load *older;
	const struct load *older_of_name;
};

/**
 * struct task - a thread or a process in the recording
 * @parent: the process whose mappings it shares or has inherited
 * @loads: its own mappings, the latest first
 * @loads_by_name: the latest of those for each &struct object
 * @asked: /proc has been searched for it
 * @comm: the name of the running thread that has its ID
 * @process: that thread's process
 */
struct task {
	const struct task *parent;
	const struct load *loads;
	struct dict loads_by_name;
	bool asked;
	const char *comm;
	const struct process *process;
};

static struct dict tasks;

static struct task **task_slot(pid_t id)
{
	return dict_get(&tasks, &id, sizeof(id), sizeof(struct task *));
}

static struct task *task_get(pid_t id)
{
	struct task **slot = task_slot(id);

	if (!*slot)
		*slot = xcalloc(1, sizeof(**slot));
	return *slot;
}

static struct object *add_build(struct object *name, const struct build_id *id)
{
	struct object *build = object_get_build(name, id);

	name->several_builds |= name->build && name->build != build;
	name->build = build;
	return build;
}

void origin_add_build_id(const char *path, const struct build_id *id)
{
	add_build(object_get(path), id);
}

/* PID/TID: [START(SIZE) @ OFFSET <BUILD-ID>|DEVICE INODE GENERATION]: MODE PATH */
static void add_mapping(const char *text)
{
	const char *mode = strstr(text, "]: ");
	const char *path = mode ? strchr(mode + strlen("]: "), ' ') : NULL;
	struct load new = {}, *load;
	const struct load **latest;
	struct build_id id = {};
	struct task *task;
	int used = 0;

	if (sscanf(text, "%*s %d/%*d: [%llx(%llx) @ %llx %n", &new.pid,
		   &new.start, &new.size, &new.offset, &used) != 4 ||
	    !path)
		return;
	if (text[used] == '<')
		build_id_parse(&id, text + used + 1);
	else if (sscanf(text + used, "%*x:%*x %llu", &new.inode) != 1)
		new.inode = 0;
	if (!strcmp(++path, KERNEL_OBJECT "_text")) {
		kernel_set_start(new.start);
		path = KERNEL_OBJECT;
	}
	new.name = object_get(path);
	new.file = id.size ? add_build(new.name, &id) : new.name;
	if (is_kernel_kind(new.name->kind))
		return;
	/* A file with no ID must not pass for another that had its path. */
	if (new.name->mapped &&
	    (new.name->mapped != new.file || new.name->inode != new.inode))
		new.name->several_builds = true;
	new.name->mapped = new.file;
	new.name->inode = new.inode;
	/* For samples that cannot be traced to their process */
	object_place(new.file,
		     (struct placement){ new.start, new.start + new.size,
					 new.start - new.offset, true });

	task = task_get(new.pid);
	latest = dict_get(&task->loads_by_name, &new.name, sizeof(new.name),
			  sizeof(*latest));
	new.older = task->loads;
	new.older_of_name = *latest;
	load = memcpy(xcalloc(1, sizeof(new)), &new, sizeof(new));
	task->loads = load;
	*latest = load;
}

void origin_add_record(const char *text)
{
	const struct task *parent;
	int tid, parent_pid;

	if (starts_with(text, "PERF_RECORD_MMAP"))
		add_mapping(text);
	if (sscanf(text, "PERF_RECORD_FORK(%*d:%d):(%d:", &tid, &parent_pid) !=
	    2)
		return;
	/* An earlier task with this ID may still be another's parent. */
	parent = task_get(parent_pid);
	*task_slot(tid) = NULL;
	task_get(tid)->parent = parent;
}

static bool holds(const struct load *load, const struct frame *frame)
{
	return frame->has_address && frame->address - load->start < load->size;
}

static const struct load *own_load(const struct task *task,
				   const struct object *name,
				   const struct frame *frame)
{
	const struct load **latest, *load = task->loads;

	if (!name) {
		for (int i = 0; load && i < MAX_LOADS; i++, load = load->older)
			if (holds(load, frame))
				return load;
		return NULL;
	}
	latest = load ? dict_find(&task->loads_by_name, &name, sizeof(name)) :
			NULL;
	if (!latest)
		return NULL;
	load = *latest;
	for (int i = 0; load && i < MAX_RELOADS;
	     i++, load = load->older_of_name)
		if (holds(load, frame))
			return load;
	return *latest;
}

/* Goes by @frame's address alone if @name is NULL. */
static const struct load *find_load(const struct task *task,
				    const struct object *name,
				    const struct frame *frame)
{
	const struct load *load = NULL;

	for (int i = 0; task && !load && i < MAX_ANCESTORS; i++) {
		load = own_load(task, name, frame);
		task = task->parent;
	}
	return load;
}

static void ask_proc(struct task *task, pid_t tid)
{
	static struct dict processes;
	pid_t pid = thread_number(tid, "\nTgid:");
	struct process **process;

	task->asked = true;
	if (pid < 0)
		return;
	process = dict_get(&processes, &pid, sizeof(pid), sizeof(*process));
	if (!*process)
		*process = process_open(tid);
	task->comm = intern_taken(thread_name(tid));
	task->process = *process;
}

/* The ID may since have gone to another task, so the name must agree too. */
static const struct process *running_process(const struct sample *sample)
{
	struct task *task;

	if (!sample->tid || !sample->comm)
		return sample->process;
	task = task_get(sample->tid);
	if (!task->asked)
		ask_proc(task, sample->tid);
	return task->process && task->comm == sample->comm ? task->process :
							     sample->process;
}

/* Sets @frame's file if @process has it mapped. @inode is 0 if not known. */
static void ask_process(const struct process *process, struct frame *frame,
			u64 inode)
{
	const struct mapping *m = maps_find(&process->maps, frame->address);
	const struct mapping *named =
		frame->object ? process_mapping_named(process, frame->object) :
				m;
	struct object *name;

	if (!named || !*named->name || (inode && named->inode != inode))
		return;
	name = frame->file ?: object_get(mapping_name(&process->maps, named));
	frame->file = object_get_mapped(name, process, named);
	if (m && m->inode == named->inode && !frame->in_mapping) {
		frame->in_mapping = true;
		frame->mapped_offset = frame->address - m->start + m->offset;
	}
}

static void find_origin(const struct task *task, const struct process *process,
			struct frame *frame)
{
	const struct load *load = find_load(task, frame->file, frame);
	struct object *name = load ? load->name : frame->file;

	if (load) {
		frame->file = load->file;
		frame->in_mapping = holds(load, frame);
		frame->mapped_offset =
			frame->address - load->start + load->offset;
	}
	if (frame->file != name) {
		if (process && !frame->file->image)
			object_try_process(frame->file, process);
		return;
	}
	if (process)
		ask_process(process, frame, load ? load->inode : 0);
	/* If only one build had this path, it does not matter who ran it. */
	if (name && frame->file == name && name->build && !name->several_builds)
		frame->file = name->build;
}

/*
 * For code in a memfd, as in any file, perf may print the offset. Returns the
 * address, and sets *@pid if the recording tells the process.
 */
static u64 generated_address(const struct task *task,
			     const struct process *process,
			     const struct frame *frame, pid_t *pid)
{
	const struct load *load = find_load(task, NULL, frame);

	if (load) {
		*pid = load->pid;
		return frame->address;
	}
	for (load = find_load(task, frame->file, frame); load;
	     load = load->older_of_name) {
		*pid = load->pid;
		if (frame->address - load->offset < load->size)
			return frame->address - load->offset + load->start;
	}
	if (!process || !frame->object ||
	    maps_find(&process->maps, frame->address))
		return frame->address;
	for (size_t i = 0; i < process->maps.count; i++) {
		const struct mapping *m = &process->maps.all[i];

		if (m->name == frame->object &&
		    frame->address - m->offset < m->end - m->start)
			return frame->address - m->offset + m->start;
	}
	return frame->address;
}

/* A process that runs, but is not the sample's, has only got its ID. */
static const struct perf_map *perf_map_of(const struct process *process,
					  pid_t pid)
{
	static struct dict maps;
	const u64 key[] = { (uintptr_t)process, process ? 0 : pid };
	struct perf_map *map = dict_find(&maps, key, sizeof(key));

	if (map)
		return map;
	map = dict_add(&maps, key, sizeof(key), sizeof(*map));
	if (process || (pid && !thread_state(pid)))
		perf_map_load(map, process ? process->maps.pid : pid);
	return map;
}

static void find_generated(const struct task *task,
			   const struct process *process, pid_t pid,
			   struct frame *frame)
{
	static struct dict known;
	const u64 key[] = { (uintptr_t)task, (uintptr_t)process,
			    (uintptr_t)frame->object, frame->address };
	struct {
		const struct perf_map *map;
		u64 address;
	} *found = dict_get(&known, key, sizeof(key), sizeof(*found));

	if (!found->map) {
		found->address = generated_address(task, process, frame, &pid);
		found->map = perf_map_of(process, pid);
	}
	if (perf_map_find(found->map, found->address) ||
	    perf_map_find(found->map, found->address - 1)) {
		frame->map = found->map;
		frame->pc = found->address;
	}
}

void origin_find(struct sample *sample)
{
	const struct task *task = task_get(sample->pid ?: sample->tid);
	const struct process *process = running_process(sample);
	struct object *name = NULL;

	for_each_frame(frame, sample) {
		if (frame->object && (!name || name->name != frame->object))
			name = object_get(frame->object);
		frame->file = frame->object ? name : NULL;
		if (frame->file ? name->kind == OBJECT_USER :
				  frame->has_address && (s64)frame->address > 0)
			find_origin(task, process, frame);
		if (!frame->symbol && (s64)frame->address > 0 &&
		    (!frame->file || (frame->file->kind == OBJECT_ANONYMOUS &&
				      !frame->file->image)))
			find_generated(task, process,
				       sample->pid ?: sample->tid, frame);
	}
}
