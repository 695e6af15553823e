// SPDX-License-Identifier: GPL-2.0
/* What the programs of a busy server do. x86-64 only. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#include "case.h"

#define PAGE 4096
#define HUGE_PAGE (2 << 20)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static volatile int is_done;

static char *map_anon(size_t size, int protection)
{
	char *base = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	if (base == MAP_FAILED)
		err(1, "mmap");
	return base;
}

static FRAME void labours(void)
{
	while (!is_done)
		;
}

/* Each frame has a page to itself, which nothing touches while @last runs. */
static FRAME void descends(int depth, void (*last)(void))
{
	char pad[PAGE];

	asm volatile("" : : "r"(pad) : "memory");
	if (depth > 1)
		descends(depth - 1, last);
	else
		last();
}

static FRAME void *worker(void *last)
{
	descends(10, last);
	return NULL;
}

static FRAME void through_jit(void)
{
	/* sub rsp,8; call rdi; add rsp,8; ret */
	static const char call_back[] =
		"\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
	char *code = map_anon(PAGE, READ_WRITE | PROT_EXEC);

	memcpy(code, call_back, sizeof(call_back));
	((void (*)(void (*)(void)))code)(labours);
}

/* Takes away the right to read the frames of its callers, but for the nearest. */
static FRAME void hides(void)
{
	char *here = __builtin_frame_address(0);
	char *page = here - (unsigned long)here % PAGE + 3 * PAGE;

	if (mprotect(page, 2 * PAGE, PROT_NONE))
		err(1, "mprotect");
	labours();
	mprotect(page, 2 * PAGE, READ_WRITE);
}

/* The outer frames are in one huge page, and the inner ones in the next. */
static void use_huge_pages(pthread_attr_t *attr)
{
	char *base = map_anon(3 * HUGE_PAGE, READ_WRITE);

	base += -(unsigned long)base % HUGE_PAGE;
	madvise(base, 2 * HUGE_PAGE, MADV_HUGEPAGE);
	pthread_attr_setstack(attr, base, HUGE_PAGE + 6 * PAGE);
}

/* Four threads work beneath 40 KiB of frames for args[0] seconds. */
CASE(serves)
{
	void (*const last[])(void) = { labours, through_jit, hides, labours };
	pthread_t threads[4];
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	for (int i = 0; i < 4; i++) {
		if (i == 3)
			use_huge_pages(&attr);
		pthread_create(&threads[i], &attr, worker, last[i]);
	}
	sleep(atoi(args[0]));
	is_done = 1;
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

/* The kernel adds a thread to this process, which polls and has no user stack. */
CASE(polls)
{
	struct io_uring_params params = {
		.flags = IORING_SETUP_SQPOLL,
		.sq_thread_idle = 1000,
	};
	int ring = syscall(SYS_io_uring_setup, 4, &params);

	if (ring < 0)
		err(1, "io_uring_setup");
	/* It goes to sleep at first. */
	usleep(100000);
	syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_SQ_WAKEUP, 0, 0);
	usleep(500000);
	inner();
}

static char *map_file(int fd, int protection, int flags, size_t *size)
{
	char *base;

	*size = lseek(fd, 0, SEEK_END);
	base = mmap(NULL, *size, protection, flags, fd, 0);
	if (base == MAP_FAILED)
		err(1, "mmap");
	return base;
}

/* Copies args[1] over args[0]. Each page is read first, so no write faults. */
CASE(rewrites)
{
	size_t size, new_size;
	char *to =
		map_file(open(args[0], O_RDWR), READ_WRITE, MAP_SHARED, &size);
	char *from = map_file(open(args[1], O_RDONLY), PROT_READ, MAP_PRIVATE,
			      &new_size);

	if (size != new_size)
		errx(1, "the sizes differ");
	for (size_t i = 0; i < size; i += PAGE)
		(void)*(volatile char *)(to + i);
	memcpy(to, from, size);
}

/*
 * Maps and unmaps args[1] new copies of the library args[0], which it leaves in
 * the directory args[2]. Prints the mean clock ticks of the last 100 mmap().
 */
CASE(builds)
{
	int model = open(args[0], O_RDONLY), count = atoi(args[1]);
	unsigned long long ticks = 0, start;
	char name[256], *code;
	size_t size;

	for (int i = 0; i < count; i++) {
		int fd;

		snprintf(name, sizeof(name), "%s/%d-%d", args[2], getpid(), i);
		fd = open(name, O_RDWR | O_CREAT, 0644);
		if (sendfile(fd, model, &(off_t){ 0 }, 1 << 20) < 0)
			err(1, "%s", name);
		start = __rdtsc();
		code = map_file(fd, PROT_READ | PROT_EXEC, MAP_PRIVATE, &size);
		if (i >= count - 100)
			ticks += __rdtsc() - start;
		munmap(code, size);
		close(fd);
	}
	printf("%llu\n", ticks / 100);
}

/* Takes args[0] MiB of memory that cannot be reclaimed, and closes its output. */
CASE(hoards)
{
	size_t size = atol(args[0]) << 20;

	memset(map_anon(size, READ_WRITE), 1, size);
	close(STDOUT_FILENO);
	pause();
}

/* Prints the clock ticks that it takes to write args[1] to the file args[0]. */
CASE(times_write)
{
	int fd = open(args[0], O_WRONLY);
	unsigned long long start = __rdtsc();

	if (write(fd, args[1], strlen(args[1])) < 0)
		err(1, "%s", args[0]);
	printf("%llu\n", __rdtsc() - start);
}

static void *idles(void *unused)
{
	return (void *)(long)pause();
}

/*
 * Has a second thread and args[0] more mappings of code. Prints the mean clock
 * ticks for a child to be forked, call inner() if there is an args[1], and exit.
 */
CASE(spawns)
{
	size_t count = atol(args[0]);
	char *base = map_anon(2 * count * PAGE, PROT_NONE);
	unsigned long long start;
	pthread_t thread;

	for (size_t i = 0; i < count; i++)
		mprotect(base + 2 * i * PAGE, PAGE, PROT_READ | PROT_EXEC);
	pthread_create(&thread, NULL, idles, NULL);
	start = __rdtsc();
	for (int i = 0; i < 10; i++) {
		if (!fork()) {
			if (args[1])
				inner();
			_exit(0);
		}
		wait(NULL);
	}
	printf("%llu\n", (__rdtsc() - start) / 10);
}
