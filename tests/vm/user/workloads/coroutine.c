// SPDX-License-Identifier: GPL-2.0
/* usage: coroutine spin|sort ROUNDS. Works on a stack from makecontext(). */
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

static ucontext_t scheduler, worker;
static char stack[1 << 16];

static __attribute__((noipa)) void spin(void)
{
	for (volatile int i = 0; i < 200000; i++)
		;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static __attribute__((noipa)) void sort(void)
{
	int numbers[4000];

	for (int i = 0; i < 4000; i++)
		numbers[i] = rand();
	qsort(numbers, 4000, sizeof(*numbers), compare);
}

static void work(int sorts)
{
	for (;;) {
		if (sorts)
			sort();
		else
			spin();
		swapcontext(&worker, &scheduler);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	getcontext(&worker);
	worker.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&worker, (void (*)(void))work, 1, !strcmp(argv[1], "sort"));
	for (int round = atoi(argv[2]); round > 0; round--)
		swapcontext(&scheduler, &worker);
	return 0;
}
