// SPDX-License-Identifier: GPL-2.0
/* What the programs of a busy server do. x86-64 only. */
#define _GNU_SOURCE
#include <err.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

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
