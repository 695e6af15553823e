// SPDX-License-Identifier: GPL-2.0
/* usage: dies CASE. Each case is called through outer() and middle(). */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../user/programs/case.h"

static int *volatile nowhere;
static char **args;
/* Threads that have yet to reach pause(). */
static _Atomic int awake;

/* throws.cc has the real one. */
__attribute__((weak)) void throws(void)
{
}

static inline void store(void)
{
	*nowhere = 1; /* @store */
}

static FRAME void null(void)
{
	store();
}

static FRAME void aborts(void)
{
	abort();
}

static FRAME void wild(void)
{
	((void (*)(void))nowhere)();
}

static FRAME void overflows(void)
{
	volatile char filler[200] = { 1 };

	if (filler[0])
		overflows();
}

static FRAME void forbidden(void)
{
	bare_syscall(SYS_getpriority, 0, 0);
}

static void forbid(unsigned int action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getpriority, 0, 1),
		BPF_STMT(BPF_RET, action),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ 4, code }))
		err(1, "seccomp");
}

static FRAME void seccomp(void)
{
	forbid(SECCOMP_RET_KILL_PROCESS);
	forbidden();
}

static FRAME void *thread_main(void *function)
{
	prctl(PR_SET_NAME, "worker");
	((void (*)(void))function)();
	return NULL;
}

static pthread_t start(void (*function)(void))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, thread_main, function))
		errx(1, "no thread");
	return thread;
}

static FRAME void seccomp_thread(void)
{
	forbid(SECCOMP_RET_KILL_THREAD);
	pthread_join(start(forbidden), NULL);
}

static FRAME void in_thread(void)
{
	pthread_join(start(null), NULL);
}

static FRAME void raises_again(int sig)
{
	bare_syscall(SYS_kill, getpid(), sig);
}

static FRAME void reraises(void)
{
	static char stack[1 << 16];
	const struct sigaction action = {
		.sa_handler = raises_again,
		.sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER,
	};

	sigaltstack(&(stack_t){ stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGSEGV, &action, NULL);
	null();
}

static sigjmp_buf safety;

static void escape(int sig)
{
	siglongjmp(safety, 1);
}

static FRAME void survives(void)
{
	signal(SIGSEGV, escape);
	if (!sigsetjmp(safety, 1))
		null();
}

static FRAME void waits(void)
{
	puts("ready");
	fflush(stdout);
	awake--;
	for (;;)
		pause();
}

/* Drops the program's first page, which has its headers, from the cache. */
static FRAME void evicts(void)
{
	extern char __executable_start[];
	int fd = open("/proc/self/exe", O_RDONLY);

	madvise(__executable_start, 4096, MADV_DONTNEED);
	posix_fadvise(fd, 0, 4096, POSIX_FADV_DONTNEED);
	close(fd);
	waits();
}

static FRAME void fills(volatile char *memory)
{
	for (;; memory += 4096)
		*memory = 1;
}

static FRAME void hogs(void)
{
	/* Its callers are then out of the first pages of a copy. */
	volatile char filler[40000];

	while (awake > 0)
		usleep(10000);
	filler[0] = 0;
	fills(mmap(NULL, 1UL << 34, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, filler[0]));
}

static FRAME void crowd(void)
{
	/* Neither khugepaged nor malloc() may lock the memory at the kill. */
	prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
	setbuf(stdout, NULL);
	/* This thread is one of them. */
	awake = 41;
	for (int i = 0; i < 40; i++)
		start(waits);
	start(hogs);
	waits();
}

/* The child has mapped none of the code that its stack points into. */
static FRAME void forks(void)
{
	for (int i = atoi(args[0] ?: "1"); i--;) {
		if (!fork())
			null();
		wait(NULL);
	}
}

/* Tells the test's module to log this stack. */
static FRAME void asks(void)
{
	bare_syscall(SYS_getpriority, 0, 0);
}

static FRAME void middle(void (*function)(void))
{
	function();
}

static FRAME void outer(void (*function)(void))
{
	middle(function);
}

#define CHOICE(function)            \
	{                           \
#function, function \
	}

int main(int argc, char **argv)
{
	const struct {
		const char *name;
		void (*function)(void);
	} cases[] = {
		CHOICE(null),		CHOICE(aborts),	   CHOICE(wild),
		CHOICE(throws),		CHOICE(overflows), CHOICE(seccomp),
		CHOICE(seccomp_thread), CHOICE(in_thread), CHOICE(reraises),
		CHOICE(survives),	CHOICE(waits),	   CHOICE(hogs),
		CHOICE(crowd),		CHOICE(forks),	   CHOICE(asks),
		CHOICE(evicts),
	};

	args = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++)
		if (!strcmp(argv[1], cases[i].name))
			outer(cases[i].function);
	return 0;
}
