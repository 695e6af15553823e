// SPDX-License-Identifier: GPL-2.0
/*
 * One thread's stack. The module gives its registers, we walk its memory, and
 * the module then says whether it has run since. If so, the walk may have seen
 * parts of two stacks, and is done again.
 */
#include "look.h"

#include <dwunwind_load.h>
#include <dwunwind_stack.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "frames.h"
#include "process/walk.h"
#include "workers.h"

#define MAX_FRAMES 65536
#define MAX_TRIES 12
#define RETRY_US 500
/* How often a process's mappings are read again because a walk left them. */
#define MAX_REMAPS 4

/* The process that this worker is at. @exec_id goes with @space's mappings. */
static struct {
	const struct target *target;
	struct space space;
	struct perf_map perf_map;
	u64 exec_id;
	unsigned int remaps;
} process;

/* One try. @reason tells of something that could not be read. */
static struct {
	struct dwunwind_stack seen;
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

/* An open device pins the module, so a worker that gets stuck must not have it. */
static int ask_module(struct dwunwind_stack *request)
{
	int device = open("/dev/" DWUNWIND_DEVICE, O_RDONLY | O_CLOEXEC);
	int error = device < 0 ? ENODEV : 0;

	if (!error && ioctl(device, DWUNWIND_IOC_STACK, request))
		error = errno;
	close(device);
	return error;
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
	space_forget_memory();
	live_walk_begin(&walk, &process.space, &state);
	live_walk_check_cfi(&walk);
	try.nr_frames = 0;
	do
		try.frames[try.nr_frames++] = walk.w.at;
	while (try.nr_frames < MAX_FRAMES && step(&walk.w));
	return walk.w.end ?: DWU_END_DEPTH_LIMIT;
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
	interp_read(&try.interp, &process.space, try.seen.thread_pointer,
		    try.frames, try.nr_frames, end == DWU_END_COMPLETE);
	try.end = end != DWU_END_COMPLETE && *try.reason ? END_UNREADABLE :
							   dwu_end_name(end);
}

/* @fd is the thread's file, as the ioctl wants it. Returns an errno. */
static int try_once(int fd)
{
	struct dwunwind_stack again = { .fd = fd };
	int error;

	*try.reason = '\0';
	try.nr_frames = 0;
	interp_stack_deinit(&try.interp);
	try.seen = (struct dwunwind_stack){
		.fd = fd,
		.frames = (uintptr_t)try.kernel,
		.frames_size = sizeof(try.kernel),
	};
	worker_risk(RISK_THREAD, 0, 0);
	error = ask_module(&try.seen);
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
	worker_risk(RISK_THREAD, 0, 0);
	return ask_module(&again)			   ?:
		       again.switches == try.seen.switches ? 0 :
							     EAGAIN;
}

static int try_often(pid_t pid, pid_t tid)
{
	int fd, error;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/personality", pid, tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? ESRCH : errno;
	error = try_once(fd);
	for (int i = 1; error == EAGAIN && i < MAX_TRIES; i++) {
		usleep(RETRY_US);
		error = try_once(fd);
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

static char *describe(void)
{
	json_object *stack = must(json_object_new_object());
	json_object *frames = json_add_array(stack, "frames");
	const struct interp_stack *own = &try.interp;
	const char state[] = { try.seen.state, '\0' };
	char *line;

	for (size_t i = 0, next = 0; i < try.nr_frames; i++) {
		frames_add_user(frames, &process.space, &process.perf_map,
				&try.frames[i]);
		while (next < own->nr_frames && own->frames[next].native == i)
			frames_add_interp(frames, own->language,
					  &own->frames[next++]);
	}
	json_add_text(stack, "state", state);
	json_add(stack, "kernel", must(json_object_new_string(try.kernel)));
	json_add_number(stack, "kernel_complete",
			try.seen.flags & DWUNWIND_STACK_COMPLETE);
	json_add_text(stack, "end", try.end);
	json_add_text(stack, "reason", *try.reason ? try.reason : NULL);
	json_add_text(stack, "note", own->refusal);
	line = xstrdup(must((char *)json_object_to_json_string_ext(
		stack, JSON_C_TO_STRING_PLAIN)));
	json_object_put(stack);
	return line;
}

char *look_at(const struct target *target, const struct thread *thread)
{
	static const struct space_guard guard = { may_read, may_open };
	const char *outcome = worker_risk(RISK_THREAD, 0, 0);
	int error;

	if (process.target != target) {
		space_deinit(&process.space);
		perf_map_deinit(&process.perf_map);
		if (!worker_risk(RISK_PERF_MAP, 0, 0))
			perf_map_load(&process.perf_map, thread->tid);
		process.target = target;
		process.space.guard = &guard;
		process.remaps = 0;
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
