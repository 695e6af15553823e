// SPDX-License-Identifier: GPL-2.0
/*
 * profile clock|switches
 *
 * Keeps the kernel busy, and prints each of perf's kernel callchains as a line
 * of addresses. There is no perf tool for this architecture in Debian 12.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define RING_BYTES (512 << 10)

static char buffer[16 << 10];

static void copy(const char *from, const char *to)
{
	int in = open(from, O_RDONLY), out = creat(to, 0600);
	ssize_t size = read(in, buffer + 1, sizeof(buffer) - 1);

	if (size < 0 || write(out, buffer + 1, size) != size)
		err(1, "copying %s", from);
	close(in);
	close(out);
}

static void work(void)
{
	pid_t child;

	copy("/proc/self/status", "/tmp/a");
	copy("/proc/self/maps", "/tmp/a");
	copy("/init", "/tmp/b");
	if (rename("/tmp/a", "/tmp/b") || unlink("/tmp/b"))
		err(1, "/tmp/b");
	child = fork();
	if (!child) {
		memset(buffer, 0, sizeof(buffer));
		_exit(0);
	}
	if (waitpid(child, NULL, 0) < 0)
		err(1, "fork");
	usleep(100);
}

static void print_chains(const char *at, const char *end)
{
	while (at < end) {
		const struct perf_event_header *header = (void *)at;
		const __u64 *words = (void *)(header + 1);

		at += header->size;
		if (header->type != PERF_RECORD_SAMPLE || !words[0])
			continue;
		for (__u64 i = 1; i <= words[0]; i++)
			if (words[i] < (__u64)PERF_CONTEXT_MAX)
				printf("%llx ", words[i]);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 100003,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_callchain_user = 1,
	};
	struct perf_event_mmap_page *ring;
	__u64 wanted = RING_BYTES / 4 * 3;
	const char *data;
	int fd;

	if (argc > 1 && !strcmp(argv[1], "switches")) {
		attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		attr.sample_period = 1;
		wanted /= 64;
	}
	fd = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	if (fd < 0)
		err(1, "perf_event_open");
	ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");

	while (ring->data_head < wanted)
		work();
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	data = (char *)ring + ring->data_offset;
	print_chains(data, data + ring->data_head);
	return 0;
}
