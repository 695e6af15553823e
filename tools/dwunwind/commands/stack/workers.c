// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever a hung process waits for can hang its reader too, and on FUSE not
 * even SIGKILL ends such a wait. So the command itself never touches a target.
 *
 * A worker process does, and posts each risky access in shared memory before it
 * makes it. If it then sleeps for too long, it is abandoned. A new worker goes
 * on from the same thread, and avoids that access. While all workers are asleep,
 * another one starts on the next process, so that their waits overlap.
 */
#include "workers.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "dict.h"

#define RESULTS_FD 3
#define FIRST_SPARE_FD 4

#define MAX_WORKERS 128
#define TICK_MS 10
/* These three are lengths of one unbroken sleep, in ticks. */
#define IDLE 3
#define PATIENCE 200
#define PATIENCE_AGAIN 25 /* if this process had such a stall before */
/* After this many, the rest of a process is given up. */
#define MAX_STALLS 32

/* @target is 0 for a file, which is stuck for every process alike. */
struct access {
	u64 risk;
	u64 target;
	u64 ids[2];
};

/* A worker writes its own, and the command reads it once the worker is stuck. */
struct post {
	size_t target;
	size_t thread;
	struct access access;
};

struct shared {
	size_t next_target; /* taken atomically */
	struct post posts[MAX_WORKERS];
};

/* The command's view of a worker. A free slot has no @pid. */
static struct worker {
	pid_t pid;
	unsigned int asleep;
	struct timespec cpu_time;
} workers[MAX_WORKERS];

/* For each target. @risks has a bit for each kind that has stalled. */
struct history {
	unsigned int stalls;
	unsigned int risks;
};

/* From a &struct access to how it ended. A worker inherits this at its start. */
static struct dict obstacles;

static struct shared *shared;
static struct history *histories;
static struct targets *targets;
static char *(*look)(const struct target *target, const struct thread *thread);
static int results, messages[2];
static struct post *own_post;

const char *worker_risk(enum risk risk, u64 id, u64 second_id)
{
	const struct access access = { risk,
				       risk == RISK_FILE ? 0 : own_post->target,
				       { id, second_id } };
	const char **outcome = dict_find(&obstacles, &access, sizeof(access));

	if (outcome)
		return *outcome;
	if (risk != RISK_THREAD &&
	    histories[own_post->target].stalls >= MAX_STALLS)
		return "was not tried, as too much else did not answer";
	own_post->access = access;
	return NULL;
}

static size_t take_target(void)
{
	return __atomic_fetch_add(&shared->next_target, 1, __ATOMIC_RELAXED);
}

/* A stuck worker must not hold open a pipe that someone is reading to its end. */
static void leave_descriptors(void)
{
	/* If the command had no standard input, ours may have those numbers. */
	int null = fcntl(open("/dev/null", O_RDWR), F_DUPFD, FIRST_SPARE_FD);
	int errors = fcntl(messages[1], F_DUPFD, FIRST_SPARE_FD);

	results = fcntl(results, F_DUPFD, FIRST_SPARE_FD);
	if (dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0 ||
	    dup2(errors, STDERR_FILENO) < 0 || dup2(results, RESULTS_FD) < 0)
		die("cannot make a worker: %m");
	results = RESULTS_FD;
	closefrom(FIRST_SPARE_FD);
}

/* One write keeps a line whole. The first newline ends a killed worker's. */
static void report(const struct post *post, char *stack)
{
	char *line =
		xasprintf("\n%zu %zu %s\n", post->target, post->thread, stack);

	if (write(results, line, strlen(line)) != strlen(line))
		die("cannot keep a stack: %m");
	free(line);
	free(stack);
}

static _Noreturn void work(struct post *post)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	leave_descriptors();
	own_post = post;
	for (; post->target < targets->count; post->target = take_target()) {
		const struct target *target = &targets->all[post->target];

		for (; post->thread < target->nr_threads; post->thread++)
			report(post,
			       look(target, &target->threads[post->thread]));
		post->thread = 0;
	}
	_exit(0);
}

/*
 * An abandoned worker has a SIGKILL pending, so it never runs its own code
 * again, and its post can be passed on.
 */
static void start(size_t slot, size_t target, size_t thread)
{
	pid_t pid;

	shared->posts[slot] =
		(struct post){ target, thread, { RISK_THREAD, target } };
	pid = fork();
	if (pid < 0)
		die("cannot make a worker: %m");
	if (!pid)
		work(&shared->posts[slot]);
	workers[slot] = (struct worker){ pid };
}

static void replace(size_t slot, const char *outcome)
{
	const struct post post = shared->posts[slot];
	struct history *history;

	workers[slot].pid = 0;
	if (post.target >= targets->count)
		return;
	*(const char **)dict_get(&obstacles, &post.access, sizeof(post.access),
				 sizeof(outcome)) = outcome;
	history = &histories[post.target];
	history->risks |= BIT_ULL(post.access.risk);
	if (++history->stalls <= MAX_STALLS + 1)
		start(slot, post.target, post.thread);
}

/* A worker that only waits for a CPU is not asleep. */
static bool has_slept(struct worker *worker)
{
	struct timespec before = worker->cpu_time;
	clockid_t clock;

	return !clock_getcpuclockid(worker->pid, &clock) &&
	       !clock_gettime(clock, &worker->cpu_time) &&
	       !memcmp(&before, &worker->cpu_time, sizeof(before)) &&
	       thread_state(worker->pid) != 'R';
}

static unsigned int patience(const struct post *post)
{
	size_t target = post->target;

	if (target < targets->count &&
	    histories[target].risks & BIT_ULL(post->access.risk))
		return PATIENCE_AGAIN;
	return PATIENCE;
}

static void watch(size_t slot)
{
	struct worker *worker = &workers[slot];
	int status;

	if (waitpid(worker->pid, &status, WNOHANG) > 0) {
		worker->pid = 0;
		if (status)
			replace(slot, "made the reader fail");
		return;
	}
	worker->asleep = has_slept(worker) ? worker->asleep + 1 : 0;
	if (worker->asleep >= patience(&shared->posts[slot])) {
		kill(worker->pid, SIGKILL);
		replace(slot, "does not answer");
	}
}

/* Returns false once there is nothing left to wait for. */
static bool watch_all(void)
{
	size_t alive = 0, idle = 0, free_slot = MAX_WORKERS, target;

	for (size_t slot = 0; slot < MAX_WORKERS; slot++) {
		if (workers[slot].pid)
			watch(slot);
		if (!workers[slot].pid) {
			free_slot = slot;
			continue;
		}
		alive++;
		idle += workers[slot].asleep >= IDLE;
	}
	if (idle < alive || free_slot == MAX_WORKERS)
		return true;
	target = take_target();
	if (target >= targets->count)
		return alive;
	start(free_slot, target, 0);
	return true;
}

/* Passes on the workers' messages, until there has been none for @timeout. */
static void relay_messages(int timeout)
{
	struct pollfd ready = { messages[0], POLLIN };
	char text[4096];
	ssize_t size;

	while (poll(&ready, 1, timeout) > 0 &&
	       (size = read(messages[0], text, sizeof(text))) > 0)
		fwrite(text, 1, size, stderr);
}

static void collect(void)
{
	char *text = lseek(results, 0, SEEK_SET) ? NULL :
						   read_all(results, NULL);
	char *line;

	if (!text)
		die("cannot read the stacks back: %m");
	while ((line = strsep(&text, "\n"))) {
		size_t target, thread;
		int stack;

		if (sscanf(line, "%zu %zu %n", &target, &thread, &stack) == 2)
			targets->all[target].threads[thread].stack =
				intern(line + stack, strlen(line + stack));
	}
}

void workers_run(struct targets *to_look_at,
		 char *(*how)(const struct target *target,
			      const struct thread *thread))
{
	targets = to_look_at;
	look = how;
	histories = xcalloc(targets->count, sizeof(*histories));
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	results = memfd_create("stacks", 0);
	if (shared == MAP_FAILED || results < 0 ||
	    fcntl(results, F_SETFL, O_APPEND) || pipe(messages))
		die("cannot make a worker: %m");

	/* If our parent had this ignored, waitpid() would never see an exit. */
	signal(SIGCHLD, SIG_DFL);
	while (watch_all())
		relay_messages(TICK_MS);
	relay_messages(0);
	collect();
}
