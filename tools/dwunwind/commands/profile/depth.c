// SPDX-License-Identifier: GPL-2.0
#include "depth.h"

#include <dwunwind_marks.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIMIT_PATH "/proc/sys/kernel/perf_event_max_stack"
#define DEFAULT_LIMIT 127
#define WANTED_LIMIT 1024
/* A record's size has 16 bits. */
#define MAX_LIMIT 8000
#define PATIENCE_MS 1000
/*
 * A second after a profiler has ended, the module opens an event of its own for one
 * RCU grace period, to see whether another is left.
 */
#define MODULE_CHECK_MS 250
#define RETRY_MS 10

static int raise_error;
static pid_t guard;
static int to_guard;

static int read_limit(void)
{
	char *text = read_file(LIMIT_PATH, NULL);
	int limit = text ? atoi(text) : DEFAULT_LIMIT;

	free(text);
	return limit;
}

/* Returns an errno. It is EBUSY for as long as anyone collects stacks. */
static int write_limit(int limit)
{
	int fd = open(LIMIT_PATH, O_WRONLY | O_CLOEXEC);
	int error = fd < 0 || dprintf(fd, "%d\n", limit) < 0 ? errno : 0;

	close(fd);
	return error;
}

/* A process of its own outlives SIGKILL, and a profiler that has begun since. */
static _Noreturn void restore_at_end(int fd, int limit)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "max-stack-guard");
	keep_only_fd(fd);
	(void)!chdir("/");
	(void)!read(STDIN_FILENO, &byte, 1);
	sigemptyset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	for (int ms = 10;
	     read_limit() == WANTED_LIMIT && write_limit(limit) == EBUSY;
	     ms = min(2 * ms, 1000))
		poll(NULL, 0, ms);
	_exit(0);
}

static int raise_limit(int old)
{
	int ends[2], error;

	if (access(LIMIT_PATH, W_OK) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return errno;
	guard = fork();
	if (!guard)
		restore_at_end(ends[1], old);
	close(ends[1]);
	to_guard = ends[0];
	if (guard < 0)
		return errno;
	for (int ms = 0;; ms += RETRY_MS) {
		error = write_limit(WANTED_LIMIT);
		if (error != EBUSY || ms >= MODULE_CHECK_MS)
			return error;
		poll(NULL, 0, RETRY_MS);
	}
}

unsigned int depth_raise(void)
{
	int limit = min(read_limit(), MAX_LIMIT);

	if (limit < WANTED_LIMIT) {
		raise_error = raise_limit(limit);
		if (!raise_error)
			limit = WANTED_LIMIT;
	}
	if (limit < DWUNWIND_MARKED_DEPTH)
		return limit;
	return limit - (limit - DWUNWIND_MARKED_DEPTH) % DWUNWIND_MARKED_STEP;
}

void depth_restore(void)
{
	struct pollfd ended = { to_guard, POLLIN };

	if (guard <= 0)
		return;
	shutdown(to_guard, SHUT_WR);
	if (poll(&ended, 1, PATIENCE_MS) > 0)
		waitpid(guard, NULL, 0);
	else if (!raise_error)
		complain(
			"another profiler runs, so kernel.perf_event_max_stack stays raised; process %d will put it back after that",
			guard);
	close(to_guard);
}

const char *depth_advice(void)
{
	if (raise_error == EBUSY)
		return "kernel.perf_event_max_stack cannot be raised while another profiler runs";
	if (raise_error)
		return "raise kernel.perf_event_max_stack, or run as root";
	return "for more, raise kernel.perf_event_max_stack further";
}
