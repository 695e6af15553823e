// SPDX-License-Identifier: GPL-2.0
/* busy CASE MILLISECONDS: spends that much CPU time in known stacks. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define NOINLINE __attribute__((__noipa__))

static volatile unsigned long sink;
static long milliseconds;

/*
 * On a busy host, a guest's time passes without interrupts, and so without samples.
 * So a millisecond counts only if a timer has fired in it.
 */
static NOINLINE int goes_on(void)
{
	static const struct itimerspec each = { { 0, 1000000 },
						{ 0, 1000000 } };
	static int timer;
	uint64_t ticks;

	if (!timer) {
		timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
		timerfd_settime(timer, 0, &each, NULL);
	}
	return read(timer, &ticks, sizeof(ticks)) < 0 || --milliseconds > 0;
}

static __always_inline void count(long rounds)
{
	while (rounds--)
		sink++;
}

static NOINLINE void spin(long rounds)
{
	count(rounds);
}

static NOINLINE void three_parts(long rounds)
{
	spin(3 * rounds);
}

static NOINLINE void one_part(long rounds)
{
	spin(rounds);
}

static NOINLINE void *split(void *unused)
{
	while (goes_on()) {
		/* Turns of one length could keep in step with the samples. */
		long rounds = 50000 + rand() % 100000;

		three_parts(rounds);
		one_part(rounds);
	}
	return NULL;
}

static NOINLINE void *first_half(void *unused)
{
	long rest = milliseconds /= 2;

	split(NULL);
	milliseconds = rest;
	return NULL;
}

static NOINLINE void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		split(NULL);
	sink++;
}

static NOINLINE void reads(void)
{
	static char buffer[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	while (goes_on() && read(fd, buffer, sizeof(buffer)) > 0)
		;
}

static NOINLINE void long_nap(void)
{
	usleep(300000);
}

static NOINLINE void short_nap(void)
{
	usleep(100000);
}

static NOINLINE void *last_nap(void *unused)
{
	pause();
	return NULL;
}

static NOINLINE void naps(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, last_nap, NULL);
	for (long slept = 0; slept < milliseconds; slept += 400) {
		long_nap();
		short_nap();
	}
}

/* clang-format off */
/* Only a variable knows the way back, so no walk can get past this. */
void misleads(void *(*function)(void *));
asm(".text; .type misleads, @function; misleads: .cfi_startproc\n"
	"mov %rsp, sp(%rip); and $-4096, %rsp; push $64; push $64; call *%rdi\n"
	"mov sp(%rip), %rsp; ret; .lcomm sp, 8\n"
	".cfi_endproc; .size misleads, . - misleads");

/* Its return address is the first instruction of follows(), which traps. */
void calls_last(void *(*function)(void *));
asm(".text; .type calls_last, @function; calls_last: .cfi_startproc\n"
	"push %rax; .cfi_def_cfa_offset 16; call *%rdi\n"
	".size calls_last, . - calls_last; .type follows, @function\n"
	"follows: ud2; .cfi_endproc; .size follows, . - follows");

/* Its first instruction traps, so the byte before that is another function's. */
void traps(void);
asm(".text; .type before, @function; before: .cfi_startproc; ret\n"
	".cfi_endproc; .size before, . - before\n"
	".type traps, @function; traps: .cfi_startproc; ud2\n"
	".cfi_endproc; .size traps, . - traps");
/* clang-format on */

static NOINLINE void handler(int number)
{
	split(NULL);
	_exit(0);
}

/*
 * As .NET does, this writes code to a file and runs it from a shared mapping.
 * That is @file, which is then deleted, or else a memfd.
 */
static NOINLINE void generate(const char *file)
{
	/* push %rax; call *%rdi; pop %rax; ret */
	static const char code[] = "\x50\xff\xd7\x58\xc3";
	int fd = file ? open(file, O_RDWR) : memfd_create("doublemapper", 0);
	void (*run)(void *(*function)(void *));
	char name[32];
	FILE *map;

	if (write(fd, code, sizeof(code)) < 0 || (file && unlink(file)))
		exit(1);
	run = mmap(NULL, sizeof(code), PROT_READ | PROT_EXEC, MAP_SHARED, fd,
		   0);
	sprintf(name, "/tmp/perf-%d.map", getpid());
	map = fopen(name, "w");
	fprintf(map, "%p %zx Made::AtRunTime()\n", run, sizeof(code));
	fclose(map);
	run(split);
	unlink(name);
}

int main(int argc, char **argv)
{
	const char *name = argv[1];
	pthread_t thread;

	milliseconds = atol(argv[2]);
	if (!strcmp(name, "split")) {
		split(NULL);
	} else if (!strcmp(name, "reads")) {
		reads();
	} else if (!strcmp(name, "naps")) {
		naps();
	} else if (!strcmp(name, "cut")) {
		misleads(split);
	} else if (!strcmp(name, "generate")) {
		generate(argv[3]);
	} else if (!strcmp(name, "signal")) {
		signal(SIGILL, handler);
		traps();
	} else if (!strcmp(name, "returns")) {
		signal(SIGILL, handler);
		calls_last(first_half);
	} else if (!strcmp(name, "orphan")) {
		pthread_create(&thread, NULL, split, NULL);
		pthread_exit(NULL);
	} else {
		descend(atoi(name));
	}
	return 0;
}
