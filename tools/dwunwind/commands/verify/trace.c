// SPDX-License-Identifier: GPL-2.0
/* Single-steps a tree of processes and threads. */
#include "trace.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compare.h"

#define OPTIONS                                                           \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
	 PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)

/**
 * struct task - a traced thread
 * @space: its memory, and its ID
 * @generation: when its mappings were read
 * @shadow: its true stack
 * @state: at its last stop
 * @effect: of the instruction that it was then about to run
 * @claimed: its parent has told of it
 * @arrived: it has made its first stop
 * @fresh: it has not been stepped yet
 * @signalled: it was resumed with a signal
 */
struct task {
	struct space space;
	u64 generation;
	struct shadow shadow;
	struct state state;
	enum effect effect;
	bool claimed;
	bool arrived;
	bool fresh;
	bool signalled;
};

static struct task **tasks;
static size_t nr_tasks;
static struct totals *totals;
static bool started, cfi_hidden;
/* Goes up whenever any task may have changed its mappings. */
static u64 generation = 1;
static volatile sig_atomic_t interrupted;

static struct task *get_task(pid_t tid)
{
	struct task *task;

	for (size_t i = 0; i < nr_tasks; i++)
		if (tasks[i]->space.tid == tid)
			return tasks[i];
	task = xcalloc(1, sizeof(*task));
	task->space.tid = tid;
	task->space.hide_cfi = cfi_hidden;
	task->fresh = true;
	*array_add(tasks, nr_tasks) = task;
	return task;
}

static void drop_task(struct task *task)
{
	for (size_t i = 0; i < nr_tasks; i++)
		if (tasks[i] == task)
			tasks[i] = tasks[--nr_tasks];
	shadow_clear(&task->shadow);
	space_deinit(&task->space);
	free(task);
}

/* If the task has just been killed, waitpid() will say so. */
static void resume(struct task *task, long signal)
{
	task->signalled = signal;
	ptrace(started ? PTRACE_SINGLESTEP : PTRACE_CONT, task->space.tid, NULL,
	       signal);
}

static void let_go(struct task *task)
{
	if (!totals->instructions)
		die("the command is not a 64-bit program, which verify needs");
	complain("process %d is not a 64-bit program, and runs unchecked",
		 task->space.tid);
	ptrace(PTRACE_DETACH, task->space.tid, NULL, NULL);
	drop_task(task);
}

static void take_step(struct task *task, bool in_handler)
{
	struct space *space = &task->space;
	struct state now;

	if (!machine_get_state(space->tid, &now)) {
		if (errno == ENOEXEC)
			let_go(task);
		return;
	}
	generation += task->effect == EFFECT_REMAP;
	space_forget_memory();
	if (task->generation != generation) {
		task->generation = generation;
		space_map(space);
		/* A program may delete a library once it has mapped it. */
		space_open_files(space);
	}

	if (in_handler)
		shadow_signal(&task->shadow, space, &now);
	else if (!task->fresh)
		shadow_step(&task->shadow, space, task->effect, &task->state,
			    &now);
	else if (now.sp != task->state.sp)
		shadow_clear(&task->shadow); /* a child on a stack of its own */

	/* A string instruction stops once for each element. */
	if (task->fresh || now.pc != task->state.pc ||
	    now.sp != task->state.sp) {
		totals->instructions++;
		if (task->shadow.top)
			totals->outcomes[compare_stacks(&task->shadow, space,
							&now)]++;
		else
			totals->unchecked++;
	}
	task->fresh = false;
	task->state = now;
	task->effect = machine_decode(space, &now);
	resume(task, 0);
}

static struct task *task_of_event(const struct task *task)
{
	unsigned long tid;

	if (ptrace(PTRACE_GETEVENTMSG, task->space.tid, NULL, &tid))
		return NULL;
	return get_task(tid);
}

/* A child's first stop and its parent's event come in either order. */
static void take_child(struct task *parent)
{
	struct task *child = task_of_event(parent);

	if (!child)
		return;
	child->claimed = true;
	child->state = parent->state;
	shadow_fork(&child->shadow, &parent->shadow);
	if (child->arrived)
		take_step(child, false);
}

/* A thread that calls execve() takes over the ID of its process. */
static void take_exec(struct task *task)
{
	struct task *former = task_of_event(task);

	if (former && former != task)
		drop_task(former);
	shadow_clear(&task->shadow);
	task->effect = EFFECT_REMAP;
	task->fresh = true;
	started = true;
}

static void take_signal(struct task *task, int signal)
{
	siginfo_t info;

	/* The program's own SIGTRAP is from kill() or from a breakpoint. */
	if (signal != SIGTRAP || !started ||
	    ptrace(PTRACE_GETSIGINFO, task->space.tid, NULL, &info) ||
	    info.si_code <= SI_USER || info.si_code == SI_KERNEL)
		resume(task, signal);
	else
		take_step(task, task->signalled && info.si_code == SIGTRAP);
}

static void take_stop(struct task *task, int status)
{
	switch (status >> 16) {
	case 0:
		take_signal(task, WSTOPSIG(status));
		return;
	case PTRACE_EVENT_STOP:
		if (WSTOPSIG(status) != SIGTRAP) {
			ptrace(PTRACE_LISTEN, task->space.tid, NULL, NULL);
			return;
		}
		if (task->arrived)
			break;
		task->arrived = true;
		if (task->claimed)
			take_step(task, false);
		return;
	case PTRACE_EVENT_EXEC:
		take_exec(task);
		break;
	default:
		take_child(task);
	}
	resume(task, 0);
}

static pid_t launch(char **argv)
{
	struct task *task;
	int gate[2];
	char byte;
	pid_t pid;

	pid = pipe2(gate, O_CLOEXEC) ? -1 : fork();
	if (pid < 0)
		die("cannot start %s: %m", argv[0]);
	if (!pid) {
		close(gate[1]);
		if (read(gate[0], &byte, 1) == 1) {
			execvp(argv[0], argv);
			complain("cannot run %s: %m", argv[0]);
		}
		_exit(EXIT_TROUBLE);
	}
	if (ptrace(PTRACE_SEIZE, pid, NULL, OPTIONS) ||
	    write(gate[1], "", 1) != 1)
		die("cannot trace %s: %m; see kernel.yama.ptrace_scope",
		    argv[0]);
	close(gate[0]);
	close(gate[1]);
	task = get_task(pid);
	task->claimed = true;
	task->arrived = true;
	return pid;
}

static void interrupt(int signal)
{
	interrupted = signal;
}

int trace_command(char **argv, bool hide_cfi, struct totals *counts)
{
	const struct sigaction action = { .sa_handler = interrupt };
	int status, result = 0;
	pid_t first, tid;

	cfi_hidden = hide_cfi;
	first = launch(argv);
	totals = counts;
	/* An interrupted run still has its report. Our exit kills the rest. */
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	while (!interrupted && (tid = waitpid(-1, &status, __WALL)) > 0) {
		if (WIFSTOPPED(status)) {
			take_stop(get_task(tid), status);
			continue;
		}
		drop_task(get_task(tid));
		if (tid == first)
			result = status;
	}
	if (!started)
		exit(EXIT_TROUBLE);
	while (nr_tasks)
		drop_task(tasks[0]);
	mismatches_print(totals, cfi_hidden);
	return interrupted ? W_EXITCODE(0, interrupted) : result;
}
