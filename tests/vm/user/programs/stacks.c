// SPDX-License-Identifier: GPL-2.0
/* Cases that any architecture and any C library can build. */
#include <alloca.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "case.h"

static volatile long unknown = 40;

static inline __attribute__((always_inline)) void keep(void *pointer)
{
	asm volatile("" : : "r"(pointer) : "memory");
}

CASE(plain)
{
	inner();
}

static FRAME long saves_registers(long a, long b, long c, long d, long e)
{
	spot();
	return a * b + c * d + e;
}

static FRAME void variable_frame(long size)
{
	keep(alloca(size));
	unknown = saves_registers(size, 1, 0, 0, 0);
}

CASE(prologues)
{
	variable_frame(unknown);
}

static FRAME __attribute__((noreturn)) void never_returns(void)
{
	spot();
	_exit(0);
}

CASE(call_is_last)
{
	never_returns();
}

CASE(realigned)
{
	char aligned[64] __attribute__((aligned(64)));

	keep(aligned);
	keep(alloca(unknown));
	inner();
}

CASE(large_frame)
{
	char large[300000];

	keep(large);
	inner();
}

static FRAME void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spot();
	keep(0);
}

CASE(deep)
{
	recurse(atoi(args[0]) - 1);
}

/* The first call binds the symbol; the second goes straight through. */
CASE(library)
{
	lib_outer(spot);
	lib_outer(spot);
}

static FRAME int compare(const void *a, const void *b)
{
	spot();
	return 0;
}

CASE(callback)
{
	int pair[2] = { 0 };

	qsort(pair, 2, sizeof(pair[0]), compare);
}

/* Stepping through clock_gettime() is so slow that it retries without end. */
CASE(vdso_call)
{
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC, &resolution);
}

CASE(vdso_loop)
{
	struct timespec now;

	for (int i = 0; i < 100000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

CASE(vforks)
{
	if (!vfork())
		_exit(0);
}

CASE(forks)
{
	if (!fork()) {
		inner();
		_exit(0);
	}
	wait(NULL);
}

CASE(execs)
{
	execv(args[0], args);
	err(1, "%s", args[0]);
}

static FRAME void *thread_main(void *unused)
{
	inner();
	return NULL;
}

CASE(thread)
{
	pthread_t id;

	if (pthread_create(&id, NULL, thread_main, NULL))
		errx(1, "pthread_create");
	pthread_join(id, NULL);
}

static FRAME void jumper(jmp_buf target)
{
	_longjmp(target, 1);
}

CASE(long_jump)
{
	jmp_buf target;

	if (!_setjmp(target))
		jumper(target);
}

static FRAME void interrupted(int sig)
{
	bare_syscall(SYS_kill, getpid(), sig);
}

static FRAME void handler(int sig)
{
	spot();
}

static FRAME void outer_handler(int sig)
{
	interrupted(SIGUSR1);
}

static FRAME void handle(int sig, void (*function)(int), void *stack,
			 size_t size)
{
	stack_t alternate = { .ss_sp = stack, .ss_size = size };
	struct sigaction action = {
		.sa_handler = function,
		.sa_flags = stack ? SA_ONSTACK : 0,
	};

	if ((stack && sigaltstack(&alternate, NULL)) ||
	    sigaction(sig, &action, NULL))
		err(1, "sigaction");
}

CASE(signal_same_stack)
{
	handle(SIGUSR1, handler, NULL, 0);
	interrupted(SIGUSR1);
}

CASE(signal_stack_below)
{
	static char stack[65536];

	handle(SIGUSR1, handler, stack, sizeof(stack));
	interrupted(SIGUSR1);
}

/* The walk has to move down in memory to reach the interrupted frame. */
CASE(signal_stack_above)
{
	char stack[65536];

	handle(SIGUSR1, handler, stack, sizeof(stack));
	interrupted(SIGUSR1);
}

CASE(signal_nested)
{
	static char stack[65536];

	handle(SIGUSR1, handler, stack, sizeof(stack));
	handle(SIGALRM, outer_handler, NULL, 0);
	interrupted(SIGALRM);
}

static FRAME void spinner(void)
{
	for (int i = 0; i < 1000000; i++)
		keep(0);
}

CASE(spins)
{
	for (int i = 0; i < 30; i++)
		spinner();
}

static FRAME void toucher(volatile char *page)
{
	*page = 1;
}

CASE(faults)
{
	toucher(mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/* Closes standard output, and goes on once the FIFO args[0] is opened. */
CASE(waits)
{
	close(STDOUT_FILENO);
	if (open(args[0], O_RDONLY) < 0)
		err(1, "%s", args[0]);
	inner();
}
