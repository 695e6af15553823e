// SPDX-License-Identifier: GPL-2.0
/*
 * Every way in which a C program's stack changes. Each calls probe(), to show
 * that the true stack is still known afterwards. Exits with 0 if all worked.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((__noinline__))

void probe(void);

static volatile int sink, passed;
static char spare_stack[65536], *self;
static ucontext_t outside, inside;
static sigjmp_buf way_out;

static APART void check(int good)
{
	if (!good)
		abort();
}

static APART int recurse(int n)
{
	if (n)
		sink += recurse(n - 1);
	return sink;
}

static APART int tail(int n)
{
	switch (n) {
	case 0:
		return recurse(2);
	case 1:
		return sink ^= 3;
	case 2:
		return tail(sink & 1);
	case 3:
		return sink *= 7;
	case 4:
		return sink -= 9;
	case 5:
		return sink >>= 1;
	}
	return 0;
}

static APART int sum(int count, ...)
{
	va_list args;
	int total = 0;

	va_start(args, count);
	while (count--)
		total += va_arg(args, int);
	va_end(args);
	return total;
}

static APART void odd_frames(int n)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *more = alloca(n);

	aligned[0] = sum(8, 1, 2, 3, 4, 5, 6, 7, n);
	more[0] = aligned[0];
	probe();
}

static APART void large_frame(void)
{
	volatile char large[100000];

	large[sink & 1] = tail(2);
	sink = large[0];
}

static int order(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b;
}

static void plain(void)
{
	char text[] = "unwind";
	struct timespec now;

	for (int i = 0; i < 7; i++)
		tail(i);
	odd_frames(24 + (sink & 8));
	large_frame();
	qsort(text, strlen(text), 1, order);
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static void handle(int signal)
{
	passed++;
	if (signal == SIGUSR1)
		raise(SIGUSR2);
	if (signal == SIGUSR2)
		probe();
	if (signal == SIGSEGV)
		siglongjmp(way_out, 1);
}

static void signals(void)
{
	stack_t stack = { .ss_sp = spare_stack,
			  .ss_size = sizeof(spare_stack) };
	struct sigaction action = { .sa_handler = handle };

	passed = 0;
	sigaction(SIGUSR1, &action, NULL);
	sigaltstack(&stack, NULL);
	action.sa_flags = SA_ONSTACK;
	sigaction(SIGUSR2, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	raise(SIGURG);
	raise(SIGUSR1);
	if (!sigsetjmp(way_out, 1))
		*(volatile int *)(long)(sink & 4) = 0;
	check(passed == 3);
}

static APART void leave_from(int depth)
{
	if (depth)
		leave_from(depth - 1);
	else if (sink | 1)
		siglongjmp(way_out, 1);
	sink++;
}

static void jumps(void)
{
	if (!sigsetjmp(way_out, 0))
		leave_from(3);
	probe();
}

static APART void hand_over(void)
{
	swapcontext(&inside, &outside);
	probe();
}

static void coroutine(void)
{
	hand_over();
	sink++;
}

static void contexts(void)
{
	getcontext(&inside);
	inside.uc_stack.ss_sp = spare_stack;
	inside.uc_stack.ss_size = sizeof(spare_stack);
	inside.uc_link = &outside;
	makecontext(&inside, coroutine, 0);
	swapcontext(&outside, &inside);
	swapcontext(&outside, &inside);
}

static void *work(void *result)
{
	probe();
	return result;
}

static void threads(void)
{
	pthread_t thread[2];

	for (int i = 0; i < 2; i++)
		check(!pthread_create(&thread[i], NULL, work, NULL));
	for (int i = 0; i < 2; i++)
		check(!pthread_join(thread[i], NULL));
}

static void reap(void)
{
	int status;

	check(wait(&status) > 0 && !status);
}

static void forks(void)
{
	if (!fork()) {
		probe();
		_exit(0);
	}
	reap();
	if (!vfork())
		_exit(0);
	reap();
}

static void spawns(void)
{
	char name[] = "jumps", *argv[] = { self, name, NULL };
	pid_t pid;

	check(!posix_spawn(&pid, self, NULL, NULL, argv, NULL));
	reap();
}

static void *replace(void *unused)
{
	execl(self, self, "jumps", NULL);
	abort();
}

static void execs(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, replace, NULL);
	pause();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "plain", plain },	{ "signals", signals },
		{ "jumps", jumps },	{ "contexts", contexts },
		{ "threads", threads }, { "forks", forks },
		{ "spawns", spawns },	{ "execs", execs },
	};

	self = argv[0];
	while (*++argv)
		for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
			if (!strcmp(*argv, cases[i].name))
				cases[i].run();
	return 0;
}
