// SPDX-License-Identifier: GPL-2.0
/* usage: PROGRAM CASE [ARGUMENT...] */
#include <err.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "case.h"

extern const struct test_case __start_cases[], __stop_cases[];

FRAME void spot(void)
{
	bare_syscall(SYS_getpriority, 0, 0);
}

FRAME void inner(void)
{
	spot();
}

int main(int argc, char **argv)
{
	const struct test_case *test = __start_cases;
	pid_t self = getpid();

	while (test < __stop_cases && argc > 1 && strcmp(test->name, argv[1]))
		test++;
	if (test == __stop_cases || argc < 2)
		errx(2, "no such case");

	/* The recorder steps from one SIGUSR2 to the next. */
	signal(SIGUSR2, SIG_IGN);
	bare_syscall(SYS_kill, self, SIGUSR2);
	test->run(argv + 2);
	bare_syscall(SYS_kill, self, SIGUSR2);
	return 0;
}
