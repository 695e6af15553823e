// SPDX-License-Identifier: GPL-2.0
#include "events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/thread.h"

/* The rings share the first of these. The last is what a user may lock. */
#define ALL_RINGS (4 << 20)
#define SMALLEST_RING (256 << 10)
#define USER_RING (512 << 10)

/* All events on a CPU write to one ring. @next is the first unread record's. */
struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	const u8 *data;
	size_t size;
	u64 head;
	u64 tail;
	u64 next;
};

static s64 read_setting(const char *name)
{
	char *path = xasprintf("/proc/sys/kernel/%s", name);
	char *text = read_file(path, NULL);
	s64 value = text ? atoll(text) : 0;

	free(text);
	free(path);
	return value;
}

static bool map_ring(struct ring *ring, int fd, size_t size)
{
	void *pages = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE,
			   MAP_SHARED, fd, 0);

	if (pages != MAP_FAILED)
		*ring = (struct ring){ fd, pages, pages + getpagesize(), size };
	return ring->page;
}

static void attach_ring(const struct events *e, struct ring *ring, int fd)
{
	size_t size = geteuid() ? USER_RING : ALL_RINGS;

	if (ring->page) {
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			die("cannot share a buffer between events: %m");
		return;
	}
	while (size > SMALLEST_RING &&
	       size * sysconf(_SC_NPROCESSORS_ONLN) > ALL_RINGS)
		size /= 2;
	for (; !map_ring(ring, fd, size); size /= 2)
		if (size == getpagesize())
			die("cannot map a buffer for samples: %m; raise kernel.perf_event_mlock_kb");
}

/* Returns an errno. @tid is -1 for all threads. */
static int open_thread(struct events *e, struct perf_event_attr *attr,
		       pid_t tid)
{
	for (int cpu = 0; cpu < e->nr_rings; cpu++) {
		int fd = syscall(SYS_perf_event_open, attr, tid, cpu, -1,
				 PERF_FLAG_FD_CLOEXEC);

		/* The CPU is offline, or the thread has just exited. */
		if (fd < 0 && (errno == ENODEV || errno == ESRCH))
			continue;
		if (fd < 0)
			return errno;
		*array_add(e->fds, e->nr_fds) = fd;
		attach_ring(e, &e->rings[cpu], fd);
	}
	return 0;
}

static int open_all(struct events *e, struct perf_event_attr *attr)
{
	int error;

	e->nr_rings = sysconf(_SC_NPROCESSORS_CONF);
	e->rings = xcalloc(e->nr_rings, sizeof(*e->rings));
	attr->exclude_kernel = e->user_only;
	attr->exclude_hv = e->user_only;
	attr->exclude_callchain_kernel = e->user_only;
	error = e->nr_pids ? 0 : open_thread(e, attr, -1);
	for (size_t i = 0; !error && i < e->nr_pids; i++) {
		pid_t *tids = list_ids(e->pids[i]);

		for (size_t j = 0; !error && tids && tids[j]; j++)
			error = open_thread(e, attr, tids[j]);
		free(tids);
	}
	if (!error && !e->nr_fds)
		error = ESRCH;
	if (error)
		events_close(e);
	return error;
}

/* A machine with two kinds of core has no one counter of cycles either. */
static int open_best(struct events *e, struct perf_event_attr attr)
{
	if (e->off_cpu) {
		e->name = "context switches";
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		attr.sample_period = 1;
		attr.context_switch = true;
		return open_all(e, &attr);
	}
	e->name = "cycles";
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.freq = true;
	attr.sample_freq = e->frequency;
	if (!open_all(e, &attr))
		return 0;
	e->name = "the clock";
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	return open_all(e, &attr);
}

static _Noreturn void explain(const struct events *e, int error)
{
	s64 paranoid = read_setting("perf_event_paranoid");
	int needed = !e->nr_pids ? 0 : e->off_cpu ? 1 : 2;

	if (error == EMFILE || error == ENFILE)
		die("an event for each thread and CPU needs more files than are allowed; raise 'ulimit -Hn', or profile the whole machine");
	if (access("/proc/sys/kernel/perf_event_paranoid", F_OK))
		die("this kernel has no perf events (CONFIG_PERF_EVENTS)");
	if (error != EACCES && error != EPERM)
		die("cannot open a perf event: %s", strerror(error));
	if (!geteuid())
		die("no right to sample; in a container, allow CAP_PERFMON and perf_event_open(), or run this on the host");
	if (paranoid > needed)
		die("no right to sample; run it with sudo, or lower kernel.perf_event_paranoid from %lld to %d",
		    paranoid, needed);
	die("no right to sample that process; run it with sudo");
}

static void tell_all(const struct events *e, unsigned long request)
{
	for (size_t i = 0; i < e->nr_fds; i++)
		ioctl(e->fds[i], request, 0);
}

void events_open(struct events *e)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CALLCHAIN,
		.sample_max_stack = e->depth,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.disabled = true,
		.enable_on_exec = e->on_exec,
		.inherit = !!e->nr_pids,
		.exclude_guest = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
	};
	s64 fastest = read_setting("perf_event_max_sample_rate");
	int error;

	if (!e->off_cpu && fastest > 0 && e->frequency > fastest) {
		complain(
			"kernel.perf_event_max_sample_rate allows only %lld Hz",
			fastest);
		e->frequency = fastest;
	}
	error = open_best(e, attr);
	/* Threads switch in the kernel, so that would leave no samples. */
	if (error == EACCES && !e->off_cpu) {
		e->user_only = true;
		error = open_best(e, attr);
	}
	if (error)
		explain(e, error);
	if (!e->on_exec)
		tell_all(e, PERF_EVENT_IOC_ENABLE);
}

void events_stop(struct events *e)
{
	tell_all(e, PERF_EVENT_IOC_DISABLE);
}

void events_close(struct events *e)
{
	for (size_t i = 0; i < e->nr_rings; i++)
		if (e->rings[i].page)
			munmap(e->rings[i].page,
			       getpagesize() + e->rings[i].size);
	while (e->nr_fds)
		close(e->fds[--e->nr_fds]);
	free(e->rings);
	free(e->fds);
	e->fds = NULL;
	e->rings = NULL;
	e->nr_rings = 0;
}

/* Records are aligned, so no word of one is split at the end of the ring. */
static const void *word_at(const struct ring *ring, u64 position)
{
	return ring->data + (position & (ring->size - 1));
}

static size_t stamp_offset(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE ?
		       sizeof(*record) :
		       record->size - sizeof(struct stamp);
}

/* Returns whether @ring has a record from before @until. */
static bool peek(struct ring *ring, u64 until)
{
	if (ring->tail == ring->head)
		return false;
	ring->next = *(const u64 *)word_at(
		ring, ring->tail + stamp_offset(word_at(ring, ring->tail)) +
			      offsetof(struct stamp, time));
	return ring->next <= until;
}

/* The record stays in the ring until its tail is published. */
static const struct perf_event_header *pop(struct ring *ring)
{
	static u64 joined[U16_MAX / sizeof(u64) + 1];
	const struct perf_event_header *record = word_at(ring, ring->tail);
	size_t first = ring->data + ring->size - (const u8 *)record;

	ring->tail += record->size;
	if (record->size <= first)
		return record;
	memcpy(mempcpy(joined, record, first), ring->data,
	       record->size - first);
	return (const void *)joined;
}

/* Moves a ring down the heap, which has the earliest record on top. */
static void sink(struct ring **heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count &&
		    heap[child + 1]->next < heap[child]->next)
			child++;
		if (heap[at]->next <= heap[child]->next)
			return;
		swap(heap[at], heap[child]);
	}
}

/*
 * A process may map code on one CPU and run it on another. The first record is
 * whole before the second is begun. So if the second is from before we looked
 * at the rings, we see both.
 */
void events_drain(struct events *e,
		  void (*take)(const struct perf_event_header *record,
			       const struct stamp *stamp))
{
	u64 until = clock_now(CLOCK_MONOTONIC);
	struct ring *heap[e->nr_rings];
	size_t count = 0;

	for (struct ring *ring = e->rings; ring < e->rings + e->nr_rings;
	     ring++) {
		if (ring->page)
			ring->head = __atomic_load_n(&ring->page->data_head,
						     __ATOMIC_ACQUIRE);
		if (peek(ring, until))
			heap[count++] = ring;
	}
	for (size_t i = count / 2; i--;)
		sink(heap, count, i);
	while (count) {
		struct ring *ring = heap[0];
		const struct perf_event_header *record = pop(ring);

		take(record, (const void *)record + stamp_offset(record));
		__atomic_store_n(&ring->page->data_tail, ring->tail,
				 __ATOMIC_RELEASE);
		if (!peek(ring, until))
			heap[0] = heap[--count];
		sink(heap, count, 0);
	}
}
