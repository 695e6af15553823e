// SPDX-License-Identifier: GPL-2.0
/*
 * stack PROCESSES [LIBRARY...]: each process has the meter walk its stack of 32
 * frames, and prints the first walk's cost, a warm one's, that of a walk with
 * no tables, and the functions. No frame is in libc, which has no frame pointers.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "profiling.h"

long one_0(long a, long b);
void multiply(int argc, char **argv);
void finish(void);

static int meter, all_born[2], all_done[2];
static struct {
	unsigned long first, warm, untracked, count;
	void *frames[PERF_MAX_STACK_DEPTH];
} walk;

/* The outermost frame: no return address, and a null frame pointer. */
/* clang-format off */
asm(".text; .globl _start; .type _start, @function\n"
	"_start: .cfi_startproc; .cfi_undefined %rip\n"
	"	xor %ebp, %ebp; mov (%rsp), %edi; lea 8(%rsp), %rsi\n"
	"	call multiply; call one_0@plt; call finish\n"
	"	.cfi_endproc; .size _start, . - _start");
/* clang-format on */

long leaf(long a, long b)
{
	long result = SYS_read;

	asm volatile("syscall"
		     : "+a"(result)
		     : "D"(meter), "S"(&walk), "d"(sizeof(walk))
		     : "rcx", "r11", "memory");
	if (result < 0)
		errx(1, "the meter refused");
	return result;
}

/* Returns when every other process has closed its end, too. */
static void meet(int pipe[2])
{
	char byte;

	close(pipe[1]);
	if (read(pipe[0], &byte, 1))
		errx(1, "the pipe is not empty");
}

void multiply(int argc, char **argv)
{
	meter = open("/sys/kernel/debug/meter/user", O_RDONLY);
	if (meter < 0 || pipe(all_born) || pipe(all_done))
		err(1, "setting up");
	start_profiling();
	for (int i = 2; i < argc; i++)
		if (!dlopen(argv[i], RTLD_LAZY))
			errx(1, "%s", dlerror());

	for (int i = atoi(argv[1]); i > 1 && fork(); i--)
		;
	/* With code of its own, a process shares no cached rule with others. */
	if (mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
	    MAP_FAILED)
		err(1, "mmap");
	meet(all_born);
}

void finish(void)
{
	Dl_info info;

	printf("%lu %lu %lu", walk.first, walk.warm, walk.untracked);
	for (unsigned long i = 0; i < walk.count; i++)
		printf(" %s", dladdr(walk.frames[i], &info) && info.dli_sname ?
				      info.dli_sname :
				      "?");
	printf("\n");
	fflush(stdout);
	meet(all_done);
	while (wait(NULL) > 0)
		;
	_exit(0);
}
