// SPDX-License-Identifier: GPL-2.0
/* spawn idle|profiling PROGRAM: prints the cost of fork+exec, batch by batch. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <x86intrin.h>

#include "profiling.h"

#define BATCHES 7
#define BATCH 40

static void spawn(char **argv)
{
	int status;

	if (!fork()) {
		execv(argv[0], argv);
		_exit(127);
	}
	if (wait(&status) < 0 || status)
		errx(1, "%s failed", argv[0]);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "profiling"))
		start_profiling();
	spawn(argv + 2);

	for (int batch = 0; batch < BATCHES; batch++) {
		unsigned long long start = __rdtsc();

		for (int i = 0; i < BATCH; i++)
			spawn(argv + 2);
		printf("%llu\n", (__rdtsc() - start) / BATCH);
	}
	return 0;
}
