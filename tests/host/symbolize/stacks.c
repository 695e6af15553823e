// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the real stack of the case that is named, as "ADDRESS BASE FILE"
 * lines. The tests find a line of this file by the "@name" on it.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define APART __attribute__((__noinline__))

volatile int sink;

APART void report(void)
{
	void *stack[32];
	int depth = backtrace(stack, 32); /* @report */
	Dl_info info;

	/* As if a sample had been taken at the call */
	stack[0]--;
	for (int i = 0; i < depth && dladdr(stack[i], &info); i++)
		printf("%p %p %s\n", stack[i], info.dli_fbase, info.dli_fname);
}

static __always_inline void inner(void)
{
	sink = 1;
	report(); /* @inner */
}

static __always_inline void middle(void)
{
	sink = 2;
	inner(); /* @middle */
}

APART void ends_inlined(void)
{
	middle(); /* @ends_inlined */
	sink = 3; /* @after */
}

APART _Noreturn void give_up(void)
{
	report(); /* @give_up */
	exit(0);
}

APART void never_returns(void)
{
	sink = 4;
	give_up(); /* @never_returns */
}

static __always_inline void trap(void)
{
	__builtin_trap(); /* @trap */
}

/* When optimised, its first instruction raises the signal. */
APART void leaf(void)
{
	trap(); /* @leaf */
}

static void handler(int signal)
{
	give_up(); /* @handler */
}

static __always_inline void count(void)
{
	for (int i = 0; i < 1000000; i++) /* @count */
		sink++; /* @count */
}

APART void spin(void)
{
	count(); /* @spin */
}

int main(int argc, char **argv)
{
	void (*volatile call)(void) = leaf;

	signal(SIGILL, handler);
	prctl(PR_SET_NAME, "a;b 12 [3] \xff");
	if (!strcmp(argv[1], "wait")) {
		prctl(PR_SET_NAME, "waiting");
		printf("%p\n", leaf);
		fflush(stdout);
		return getchar();
	}
	if (!strcmp(argv[1], "inlined"))
		call = ends_inlined;
	if (!strcmp(argv[1], "noreturn"))
		call = never_returns;
	if (!strcmp(argv[1], "spin"))
		call = spin;
	do {
		call(); /* @main */
	} while (call == spin && clock() < CLOCKS_PER_SEC / 10);
	return sink < 0;
}
