// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the nanoseconds of a system call that is sampled at its tracepoint,
 * and then the sample's frames. Under -icount, that is its instructions.
 *
 *   callchain none|kernel|user TRACEPOINT_ID
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define DEPTH 27 /* and five frames more */
#define CALLS 100
#define BATCHES 20
#define RING_PAGES 256

struct sample {
	struct perf_event_header header;
	__u64 count, context, frames[];
};

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* Adds no frame of the C library's, which would have no frame record. */
static __attribute__((noipa)) long time_batch(void)
{
	long start = now();

	for (int i = 0; i < CALLS; i++) {
		register long number asm("x8") = SYS_getppid;

		asm volatile("svc #0" : : "r"(number) : "x0", "memory");
	}
	return now() - start;
}

/* Two functions in turn, so that no frame has its callee's rule. */
static long descend_odd(int depth);

static __attribute__((noipa)) long descend_even(int depth)
{
	return depth ? descend_odd(depth - 1) : time_batch();
}

static __attribute__((noipa)) long descend_odd(int depth)
{
	return depth ? descend_even(depth - 1) : time_batch();
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
	};
	struct perf_event_mmap_page *ring;
	const struct sample *first;
	long best = 0;
	int fd;

	if (argc != 3)
		errx(2, "usage: callchain none|kernel|user TRACEPOINT_ID");
	attr.exclude_callchain_kernel = !!strcmp(argv[1], "kernel");
	attr.exclude_callchain_user = !!strcmp(argv[1], "user");
	attr.config = atol(argv[2]);
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0)
		err(1, "perf_event_open");
	ring = mmap(NULL, (RING_PAGES + 1) * getpagesize(),
		    PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");

	/* The best batch is one that no timer interrupted. */
	for (int i = 0; i < BATCHES; i++) {
		long time = descend_even(DEPTH - 1);

		if (!i || time < best)
			best = time;
	}

	printf("%ld", best / CALLS);
	first = (void *)ring + ring->data_offset;
	for (__u64 i = 1; i < first->count; i++)
		printf(" %llx", first->frames[i - 1]);
	putchar('\n');
	return 0;
}
