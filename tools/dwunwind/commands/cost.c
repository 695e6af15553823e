// SPDX-License-Identifier: GPL-2.0
/*
 * dwunwind cost. A page fault is sampled at once and every time, and needs no
 * PMU. Inside read() it has both a kernel stack and a user stack.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "command.h"
#include "machine/device.h"

#define HOOK "/sys/module/dwunwind/parameters/perf_hook"
#define DEPTH 24
#define ROUNDS 50
#define FAULTS 100
/* Room for one round's samples */
#define RING_BYTES (256 << 10)
/* Tracking goes on for a second or two after the last profiler. */
#define PATIENCE_SECONDS 4

/* The time of one fault in the fastest round, and a sample's frames */
struct cost {
	u64 ns;
	u64 kernel_frames;
	u64 user_frames;
};

struct sampler {
	struct perf_event_mmap_page *ring;
	size_t page_size;
	void *page;
	int event;
	int zero;
};

static bool hook_was_on;

static bool set_hook(bool on)
{
	int fd = open(HOOK, O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && write(fd, on ? "Y" : "N", 1) == 1;

	if (fd >= 0)
		close(fd);
	return done;
}

static void restore_hook(void)
{
	if (!set_hook(hook_was_on))
		complain("cannot put " HOOK " back: %m");
}

static u64 now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ULL + t.tv_nsec;
}

/* Returns the time of one fault. */
static noinline u64 fault_at_depth(const struct sampler *s, int depth)
{
	u64 start = now(), ns;

	if (depth > 1) {
		ns = fault_at_depth(s, depth - 1);
		/* This keeps the call from becoming a jump. */
		asm volatile("" : "+r"(ns));
		return ns;
	}
	for (int i = 0; i < FAULTS; i++)
		if (madvise(s->page, s->page_size, MADV_DONTNEED) ||
		    read(s->zero, s->page, 1) != 1)
			die("cannot cause a page fault: %m");
	return (now() - start) / FAULTS;
}

/* A sample is a header, a count, and addresses with markers among them. */
static void count_frames(const struct sampler *s, u64 at, struct cost *cost)
{
	const u64 *words = (void *)((char *)s->ring + s->page_size);
	const u64 mask = RING_BYTES / sizeof(u64) - 1;
	u64 first = at / sizeof(u64) + 2, *frames = &cost->kernel_frames;

	cost->kernel_frames = 0;
	cost->user_frames = 0;
	for (u64 i = 0; i < words[(first - 1) & mask]; i++) {
		u64 word = words[(first + i) & mask];

		if (word == PERF_CONTEXT_USER)
			frames = &cost->user_frames;
		*frames += word < PERF_CONTEXT_MAX;
	}
}

/* Empties the ring, and returns the number of samples. */
static size_t drain(const struct sampler *s, struct cost *cost, bool stacks)
{
	u64 head = __atomic_load_n(&s->ring->data_head, __ATOMIC_ACQUIRE);
	const struct perf_event_header *header;
	size_t count = 0;

	for (u64 at = s->ring->data_tail; at < head; at += header->size) {
		header = (void *)((char *)s->ring + s->page_size +
				  at % RING_BYTES);
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		/* The first and last of a round may be faults of other code. */
		if (++count == FAULTS / 2 && stacks)
			count_frames(s, at, cost);
	}
	__atomic_store_n(&s->ring->data_tail, head, __ATOMIC_RELEASE);
	return count;
}

static struct cost measure(struct sampler *s, bool hook, bool stacks)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = stacks ? PERF_SAMPLE_CALLCHAIN : PERF_SAMPLE_IP,
	};
	struct cost cost = { U64_MAX };

	if (!set_hook(hook))
		die("cannot write " HOOK ": %m; see 'dwunwind doctor'");
	s->event = syscall(SYS_perf_event_open, &attr, 0, -1, -1,
			   PERF_FLAG_FD_CLOEXEC);
	if (s->event < 0)
		die("cannot open a perf event: %m; see 'dwunwind doctor'");
	s->ring = mmap(NULL, s->page_size + RING_BYTES, PROT_READ | PROT_WRITE,
		       MAP_SHARED, s->event, 0);
	if (s->ring == MAP_FAILED)
		die("cannot map a perf event: %m");

	for (int i = 0; i < ROUNDS; i++) {
		u64 ns = fault_at_depth(s, DEPTH);

		if (drain(s, &cost, stacks) >= FAULTS)
			cost.ns = min(cost.ns, ns);
	}
	if (cost.ns == U64_MAX)
		die("the kernel did not sample every page fault");
	munmap(s->ring, s->page_size + RING_BYTES);
	close(s->event);
	return cost;
}

static void wait_until_idle(void)
{
	for (int i = 0; i <= PATIENCE_SECONDS; i++) {
		struct device device;
		bool tracking;

		sleep(!!i);
		if (!device_open(&device))
			die("%s", device.error);
		tracking = json_object_get_boolean(
			json_object_object_get(device.status, "tracking"));
		device_close(&device);
		if (!tracking)
			return;
	}
	die("a profiler is collecting stacks, and would lose some; try again when it has ended");
}

static void report(json_object *json, const char *key, const char *title,
		   struct cost cost, struct cost bare)
{
	u64 ns = cost.ns - min(cost.ns, bare.ns);

	if (!json) {
		printf("%-18s %8llu %14llu %12llu\n", title, ns,
		       cost.kernel_frames, cost.user_frames);
		return;
	}
	json = json_add_object(json, key);
	json_add_number(json, "ns", ns);
	json_add_number(json, "kernel_frames", cost.kernel_frames);
	json_add_number(json, "user_frames", cost.user_frames);
}

static int run_cost(int argc, char **argv)
{
	struct sampler s = { .page_size = getpagesize() };
	struct cost bare, off, on;
	json_object *json = NULL;
	sigset_t all;
	char *hook;

	while (command_option(argc, argv) != -1)
		json = json ?: must(json_object_new_object());
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
	wait_until_idle();
	hook = read_file(HOOK, NULL);
	if (!hook)
		die("cannot read " HOOK ": %m; see 'dwunwind doctor'");
	hook_was_on = *hook == 'Y';
	free(hook);
	s.zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	s.page = mmap(NULL, s.page_size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* The rest is short, and no signal may end it with the hook changed. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	atexit(restore_hook);
	bare = measure(&s, false, false);
	off = measure(&s, false, true);
	on = measure(&s, true, true);

	if (!json)
		printf("%-18s %8s %14s %12s\n", "Stack from", "ns",
		       "kernel frames", "user frames");
	report(json, "hook_off", "the kernel", off, bare);
	report(json, "hook_on", "dwunwind", on, bare);
	if (json)
		json_print(json);
	json_object_put(json);
	return 0;
}

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	END_OF_OPTIONS,
};

const struct command cost_command = {
	.name = "cost",
	.help = HELP_COST,
	.options = options,
	.run = run_cost,
};
