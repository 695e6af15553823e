// SPDX-License-Identifier: GPL-2.0
/*
 * One thread's stack. The module gives its registers, we walk its memory, and
 * the module then says whether it has run since. If so, the walk may have seen
 * parts of two stacks, and is done again. For a thread that keeps running, the
 * module takes a copy of the stack along with the registers.
 */
#include "look.h"

#include <dwunwind_stack.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "dict.h"
#include "frames.h"
#include "machine/device.h"
#include "process/walk.h"
#include "workers.h"

#define MAX_FRAMES 65536
#define MAX_TRIES 12
#define RETRY_US 500
/* The copy is made in an interrupt, so at first we ask for little. */
#define FIRST_COPY_BYTES (128 << 10)
/* How often a process's mappings are read again because a walk left them. */
#define MAX_REMAPS 4

/* The process that this worker is at. @exec_id goes with @space's mappings. */
static struct {
	const struct target *target;
	struct space space;
	struct perf_map perf_map;
	struct dwunwind_interp interp;
	struct dict named;
	u64 exec_id;
	unsigned int remaps;
} process;

/* One try. @copy is empty unless the thread was running. @reason tells of something that could not be read. */
static struct {
	struct dwunwind_stack seen;
	struct stack_copy copy;
	bool copy_is_short;
	struct dwunwind_word words[DWUNWIND_MAX_WORDS];
	size_t nr_words;
	char kernel[16384];
	struct dwu_frame frames[MAX_FRAMES];
	size_t nr_frames;
	struct interp_stack interp;
	const char *end;
	char reason[512];
} try;

/* Keeps the first reason, from which the others may follow. */
static __printf(1, 2) void explain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!*try.reason)
		vsnprintf(try.reason, sizeof(try.reason), format, args);
	va_end(args);
}

static bool may_read(unsigned long address)
{
	unsigned long page = address & -getpagesize();
	const char *outcome = worker_risk(RISK_PAGE, page, 0);

	if (outcome)
		explain("its memory at 0x%lx %s", page, outcome);
	return !outcome;
}

static bool may_open(const struct mapping *m)
{
	/* The vDSO is read from the process, and anonymous code not at all. */
	const char *outcome =
		m->inode ? worker_risk(RISK_FILE, m->device, m->inode) :
			   worker_risk(RISK_MAPS, 0, 0);

	if (outcome)
		explain("%s %s", m->name, outcome);
	return !outcome;
}

static bool map(void)
{
	const char *outcome = worker_risk(RISK_MAPS, 0, 0);

	if (outcome) {
		explain("its address space (mmap_lock) %s", outcome);
		return false;
	}
	process.exec_id = try.seen.exec_id;
	if (space_map(&process.space))
		return true;
	explain("its mappings cannot be read: %s", strerror(errno));
	return false;
}

/* We can afford the whole limit on reading code for each frame. */
static bool step(struct dwu_walk *w)
{
	w->work = 0;
	return dwu_walk_step(w);
}

/* The thread has run on, so the rest of its stack may be of another moment. */
static bool is_past_copy(const struct dwu_frame *frame)
{
	return try.copy_is_short && frame->sp > try.copy.start + try.copy.size;
}

static enum dwu_end walk(void)
{
	const struct dwunwind_stack *seen = &try.seen;
	struct state state = {
		.pc = seen->pc,
		.sp = seen->sp,
		.regs.known = seen->known,
		.start_stack = seen->start_stack,
		.vector_size = seen->vector_size,
	};
	struct live_walk walk;

	for (int i = 0; i < DWU_NR_REGS; i++)
		state.regs.r[i] = seen->regs[i];
	space_use_copy(try.copy);
	live_walk_begin(&walk, &process.space, &state);
	live_walk_check_cfi(&walk);
	try.nr_frames = 0;
	do
		try.frames[try.nr_frames++] = walk.w.at;
	while (try.nr_frames < MAX_FRAMES && step(&walk.w) &&
	       !is_past_copy(&walk.w.at));
	return walk.w.end ?: DWU_END_DEPTH_LIMIT;
}

static void get_interpreted_frames(bool is_complete)
{
	const struct interp_thread thread = {
		&process.space, try.seen.thread_pointer,
		try.frames,	try.nr_frames,
		is_complete,	try.words,
		try.nr_words,
	};

	interp_read(&try.interp, &thread);
	if (try.interp.language)
		process.interp = try.interp.request;
}

/* The mappings are read after the registers, so they are of the same program. */
static void get_user_frames(void)
{
	bool fresh = !process.space.process ||
		     process.exec_id != try.seen.exec_id;
	enum dwu_end end;

	if (fresh && !map()) {
		space_deinit(&process.space);
		try.frames[0] =
			(struct dwu_frame){ try.seen.pc, .exact = true };
		try.nr_frames = 1;
		try.end = END_UNREADABLE;
		return;
	}
	end = walk();
	/* It may have loaded a library since an earlier thread was walked. */
	if (end != DWU_END_COMPLETE && !fresh && !*try.reason &&
	    process.remaps++ < MAX_REMAPS && map())
		end = walk();
	get_interpreted_frames(end == DWU_END_COMPLETE);
	try.end = end != DWU_END_COMPLETE && *try.reason ? END_UNREADABLE :
							   dwu_end_name(end);
}

static int take_sample(unsigned int copy_size)
{
	static u8 bytes[DWUNWIND_MAX_COPY];
	struct dwunwind_sample sample = { try.seen, (uintptr_t)bytes,
					  .copy_size = copy_size,
					  .interp = process.interp };
	int error;

	sample.interp.words = (uintptr_t)try.words;
	error = device_ask(DWUNWIND_IOC_SAMPLE, &sample);
	try.seen = sample.stack;
	try.copy = (struct stack_copy){ bytes, sample.copy_start,
					sample.copy_size };
	try.copy_is_short = sample.has_more;
	try.nr_words = sample.interp.nr_words;
	/* A module that is older than the tool cannot look at a running thread. */
	return error == ENOTTY ? EAGAIN : error;
}

/*
 * @fd is the thread's file, as the ioctl wants it. @copy_size is for the case that
 * the thread is running. Returns an errno.
 */
static int try_once(int fd, unsigned int copy_size)
{
	struct dwunwind_stack again = { .fd = fd };
	int error;

	*try.reason = '\0';
	try.copy.size = 0;
	try.copy_is_short = false;
	try.nr_words = 0;
	try.nr_frames = 0;
	interp_stack_deinit(&try.interp);
	try.seen = (struct dwunwind_stack){
		.fd = fd,
		.frames = (uintptr_t)try.kernel,
		.frames_size = sizeof(try.kernel),
	};
	worker_risk(RISK_THREAD, 0, 0);
	error = device_ask(DWUNWIND_IOC_STACK, &try.seen);
	if (error == EAGAIN)
		error = take_sample(copy_size);
	if (error)
		return error;

	if (try.seen.flags & DWUNWIND_STACK_COMPAT) {
		explain("it runs a 32-bit program, whose frames are not walked");
		try.end = END_UNREADABLE;
		return 0;
	}
	if (!(try.seen.flags & DWUNWIND_STACK_USER)) {
		try.end = strchr("XZ", try.seen.state) ?
				  END_EXITED :
				  dwu_end_name(DWU_END_COMPLETE);
		return 0;
	}
	get_user_frames();
	/* Only now may we know of an interpreter, whose frames must be recorded. */
	if (try.copy.size)
		return try.interp.language && !try.nr_words ? EAGAIN : 0;
	worker_risk(RISK_THREAD, 0, 0);
	error = device_ask(DWUNWIND_IOC_STACK, &again);
	return error ?: again.switches == try.seen.switches ? 0 : EAGAIN;
}

/* Would a try with a larger copy get further? */
static bool lacks_stack(void)
{
	return try.copy_is_short &&
	       !strcmp(try.end, dwu_end_name(DWU_END_DEPTH_LIMIT)) &&
	       try.copy.size < DWUNWIND_MAX_COPY;
}

static int try_often(pid_t pid, pid_t tid)
{
	unsigned int copy_size = FIRST_COPY_BYTES;
	int fd, error;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/personality", pid, tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? ESRCH : errno;
	error = try_once(fd, copy_size);
	for (int i = 1;
	     i < MAX_TRIES && (error ? error == EAGAIN : lacks_stack()); i++) {
		if (!error)
			copy_size = DWUNWIND_MAX_COPY;
		usleep(RETRY_US);
		error = try_once(fd, copy_size);
	}
	close(fd);
	return error;
}

/* Drops all that a failed try saw. */
static void fail(char state, int error)
{
	try.seen = (struct dwunwind_stack){ .state = state };
	try.nr_frames = 0;
	interp_stack_deinit(&try.interp);
	try.end = END_UNREADABLE;
	*try.kernel = '\0';
	*try.reason = '\0';
	if (error == ESRCH) {
		try.seen.state = 0;
	} else if (error == EAGAIN) {
		try.seen.state = 'R';
		try.end = END_RUNNING;
	} else if (error == EPERM || error == EACCES) {
		explain("permission denied; this takes the right to attach with ptrace");
	} else if (error == ENOTTY) {
		explain("the loaded module is too old; 'rmmod dwunwind; modprobe dwunwind'");
	} else if (error) {
		explain("%s", strerror(error));
	}
}

static json_object *name_frames(void)
{
	json_object *frames = must(json_object_new_array());
	const struct interp_stack *own = &try.interp;

	for (size_t i = 0, next = 0; i < try.nr_frames; i++) {
		frames_add_user(frames, &process.space, &process.perf_map,
				&try.frames[i]);
		while (next < own->nr_frames && own->frames[next].native == i)
			frames_add_interp(frames, own->language,
					  &own->frames[next++]);
	}
	return frames;
}

/* A pool of threads has few different stacks, so each is named only once. */
static json_object *named_frames(void)
{
	const struct interp_stack *own = &try.interp;
	json_object **frames;
	size_t size;
	char *key;
	FILE *out = must(open_memstream(&key, &size));

	fprintf(out, "%llx %s", process.space.salt, try.reason);
	for (const struct dwu_frame *at = try.frames;
	     at < try.frames + try.nr_frames; at++)
		fprintf(out, " %lx %d %d", at->pc, at->exact, at->source);
	for (const struct interp_frame *at = own->frames;
	     at < own->frames + own->nr_frames; at++)
		fprintf(out, ";%zu %p %p %u", at->native, at->name, at->path,
			at->line);
	fclose(out);
	frames = dict_get(&process.named, key, size, sizeof(*frames));
	free(key);
	if (!*frames)
		*frames = name_frames();
	return *frames;
}

static char *describe(void)
{
	json_object *stack = must(json_object_new_object());
	const char state[] = { try.seen.state, '\0' };
	char *line;

	json_add(stack, "frames", json_object_get(named_frames()));
	json_add_text(stack, "state", state);
	json_add(stack, "kernel", must(json_object_new_string(try.kernel)));
	json_add_number(stack, "kernel_complete",
			try.seen.flags & DWUNWIND_STACK_COMPLETE);
	json_add_text(stack, "end", try.end);
	json_add_text(stack, "reason", *try.reason ? try.reason : NULL);
	json_add_text(stack, "note", try.interp.refusal);
	line = xstrdup(must((char *)json_object_to_json_string_ext(
		stack, JSON_C_TO_STRING_PLAIN)));
	json_object_put(stack);
	return line;
}

char *look_at(const struct target *target, const struct thread *thread)
{
	static const struct space_guard guard = { may_read, may_open };
	const char *outcome = worker_risk(RISK_THREAD, 0, 0);
	json_object **frames;
	int error;

	if (process.target != target) {
		space_deinit(&process.space);
		perf_map_deinit(&process.perf_map);
		dict_for_each(frames, &process.named)
			json_object_put(*frames);
		dict_clear(&process.named);
		if (!worker_risk(RISK_PERF_MAP, 0, 0))
			perf_map_load(&process.perf_map, thread->tid);
		process.target = target;
		process.space.guard = &guard;
		process.remaps = 0;
		process.interp.version = 0;
	}
	/* Any other thread may have exited, the first one included. */
	process.space.tid = thread->tid;
	if (process.space.process)
		maps_set_thread(&process.space.process->maps, thread->tid);

	error = outcome ? 0 : try_often(target->pid, thread->tid);
	if (error || outcome)
		fail(thread->state, error);
	if (outcome)
		explain("its process %s; it may be stuck in exec", outcome);
	return describe();
}
