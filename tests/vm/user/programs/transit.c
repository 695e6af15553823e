// SPDX-License-Identifier: GPL-2.0
/* Cases that keep the kernel storing user registers, for args[0] seconds. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "case.h"

static volatile sig_atomic_t done;

static void finish(int sig)
{
	done = 1;
}

static void set_alarm(const char *seconds)
{
	signal(SIGALRM, finish);
	alarm(atoi(seconds));
}

/* read() is call 0 and returns 0, so each entry has the last exit's registers. */
static FRAME void reads_nothing(void)
{
	asm volatile("xor %%eax, %%eax; syscall"
		     :
		     : "D"(0), "S"(0), "d"(0)
		     : "rax", "rcx", "r11", "cc", "memory");
}

static FRAME void deeper(void)
{
	reads_nothing();
}

CASE(enters)
{
	if (!freopen("/dev/zero", "r", stdin))
		abort();
	for (set_alarm(args[0]); !done;) {
		reads_nothing();
		deeper();
	}
}

static FRAME void on_signal(int sig)
{
}

/* Meanwhile a child on the same CPU wakes up again and again. */
CASE(takes_signals)
{
	const struct timespec nap = { .tv_nsec = 100000 };
	pid_t self = getpid(), child = fork();

	signal(SIGUSR1, on_signal);
	for (set_alarm(args[0]); !done;) {
		if (child)
			bare_syscall(SYS_kill, self, SIGUSR1);
		else
			nanosleep(&nap, NULL);
	}
}
