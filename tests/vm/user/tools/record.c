// SPDX-License-Identifier: GPL-2.0
/*
 * Record raw callchains, in the format of `perf record -o -`.
 *
 *   record [-a] [-d] [-s STACK_BYTES] -e EVENT -o FILE COMMAND...
 *
 *   clock        cpu-clock, every millisecond
 *   faults       each page fault
 *   bp:ADDRESS   a hardware breakpoint
 *   tp:SYS/NAME  a tracepoint
 *   step         each instruction from one SIGUSR2 to the next
 *   step-all     each instruction
 *   none         mappings only: asks for no callchains
 *
 * -d asks for deferred user callchains.
 * -s adds the user registers and a copy of the stack. Unlike perf, this starts
 * at once under emulation, and is easy to build for any architecture.
 */
#define _GNU_SOURCE
#include <asm/perf_regs.h>
#include <err.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_CPUS 64
#define RING_BYTES (2 << 20)
#define RECORD_ATTR 64
/* defer_callchain and defer_output, which older headers lack. */
#define DEFER_CALLCHAIN (3ULL << 38)

#if defined(__x86_64__)
#define USER_REGS 0xff01ffULL /* not the flags and segments */
#elif defined(__aarch64__)
#define USER_REGS ((1ULL << PERF_REG_ARM64_MAX) - 1)
#elif defined(__riscv)
#define USER_REGS ((1ULL << PERF_REG_RISCV_MAX) - 1)
#endif

static struct perf_event_attr attr = {
	.size = sizeof(attr),
	.type = PERF_TYPE_SOFTWARE,
	.sample_period = 1,
	.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		       PERF_SAMPLE_CALLCHAIN,
	.sample_id_all = 1,
	.disabled = 1,
	.enable_on_exec = 1,
	.inherit = 1,
};

static struct perf_event_mmap_page *rings[MAX_CPUS];
static struct pollfd ring_fds[MAX_CPUS];
static int sample_fds[MAX_CPUS];
static int cpus;
static FILE *out;

static unsigned long tracepoint_id(const char *name)
{
	char path[256], id[32];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	file = fopen(path, "r");
	if (!file || !fgets(id, sizeof(id), file))
		err(1, "%s", path);
	fclose(file);
	return strtoul(id, NULL, 10);
}

static void choose_event(const char *event)
{
	if (!strcmp(event, "clock")) {
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.sample_period = 1000000;
	} else if (!strcmp(event, "faults")) {
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	} else if (!strncmp(event, "bp:", 3)) {
		attr.type = PERF_TYPE_BREAKPOINT;
		attr.bp_type = HW_BREAKPOINT_X;
		attr.bp_addr = strtoul(event + 3, NULL, 0);
		attr.bp_len = sizeof(long);
	} else if (!strncmp(event, "tp:", 3)) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = tracepoint_id(event + 3);
	} else if (!strcmp(event, "step") || !strcmp(event, "step-all")) {
		/* A tracee leaves the CPU after each step. */
		attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		attr.enable_on_exec = 0;
		attr.inherit = 0;
	} else if (!strcmp(event, "none")) {
		attr.config = PERF_COUNT_SW_DUMMY;
		attr.sample_type &= ~PERF_SAMPLE_CALLCHAIN;
	} else {
		errx(2, "unknown event %s", event);
	}
}

static int open_event(struct perf_event_attr *event, pid_t pid, int cpu)
{
	int fd = syscall(SYS_perf_event_open, event, pid, cpu, -1,
			 PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

/* Mappings come from an event of their own, which is never switched off. */
static void open_events(pid_t pid)
{
	struct perf_event_attr maps = {
		.size = sizeof(maps),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.inherit = attr.inherit,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.task = 1,
		.watermark = 1,
		.wakeup_watermark = RING_BYTES / 8,
	};

	cpus = sysconf(_SC_NPROCESSORS_ONLN);
	if (cpus > MAX_CPUS)
		errx(1, "more than %d CPUs", MAX_CPUS);
	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd = open_event(&maps, pid, cpu);

		ring_fds[cpu] = (struct pollfd){ .fd = fd, .events = POLLIN };
		rings[cpu] = mmap(NULL, getpagesize() + RING_BYTES,
				  PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (rings[cpu] == MAP_FAILED)
			err(1, "mmap");
		sample_fds[cpu] = open_event(&attr, pid, cpu);
		if (ioctl(sample_fds[cpu], PERF_EVENT_IOC_SET_OUTPUT, fd))
			err(1, "set output");
	}
}

static void set_sampling(bool on)
{
	for (int cpu = 0; cpu < cpus; cpu++)
		ioctl(sample_fds[cpu],
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void write_header(void)
{
	__u64 size = 16;
	struct perf_event_header record = {
		.type = RECORD_ATTR,
		.size = sizeof(record) + sizeof(attr),
	};

	fputs("PERFILE2", out);
	fwrite(&size, sizeof(size), 1, out);
	fwrite(&record, sizeof(record), 1, out);
	fwrite(&attr, sizeof(attr), 1, out);
}

static void drain(void)
{
	for (int cpu = 0; cpu < cpus; cpu++) {
		struct perf_event_mmap_page *ring = rings[cpu];
		__u64 head =
			__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		__u64 tail = ring->data_tail;

		while (tail < head) {
			size_t at = tail % RING_BYTES, len = RING_BYTES - at;

			if (len > head - tail)
				len = head - tail;
			fwrite((char *)ring + ring->data_offset + at, 1, len,
			       out);
			tail += len;
		}
		__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
	}
}

static int follow(pid_t child)
{
	struct pollfd fds[MAX_CPUS + 1] = {
		{ .fd = syscall(SYS_pidfd_open, child, 0), .events = POLLIN },
	};
	int status;

	memcpy(fds + 1, ring_fds, sizeof(ring_fds));
	while (!waitpid(child, &status, WNOHANG)) {
		poll(fds, cpus + 1, 100);
		drain();
	}
	return status;
}

static int step(pid_t child, bool all)
{
	bool stepping = false;
	int status;

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		long sig = WSTOPSIG(status);

		if (all ? !stepping : sig == SIGUSR2) {
			stepping = !stepping;
			set_sampling(stepping);
		}
		if (sig == SIGTRAP || sig == SIGUSR2)
			sig = 0;
		drain();
		if (ptrace(stepping ? PTRACE_SINGLESTEP : PTRACE_CONT, child,
			   NULL, sig))
			err(1, "ptrace");
	}
	return status;
}

/* The child runs the command once @gate is closed. */
static pid_t spawn(char **command, bool traced, int *gate)
{
	int ends[2];
	pid_t child;
	char byte;

	if (pipe(ends))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (child) {
		close(ends[0]);
		*gate = ends[1];
		return child;
	}
	close(ends[1]);
	if (read(ends[0], &byte, 1) || close(ends[0]) ||
	    (traced && ptrace(PTRACE_TRACEME, 0, NULL, NULL)))
		err(127, "starting %s", command[0]);
	execvp(command[0], command);
	err(127, "%s", command[0]);
}

int main(int argc, char **argv)
{
	const char *event = NULL, *path = NULL;
	bool everyone = false, traced;
	int option, status, gate;
	pid_t child;

	while ((option = getopt(argc, argv, "+ade:o:s:")) != -1) {
		if (option == 'a')
			everyone = true;
		else if (option == 'd')
			*(&attr.read_format + 1) |= DEFER_CALLCHAIN;
		else if (option == 'e')
			event = optarg;
		else if (option == 'o')
			path = optarg;
		else if (option == 's')
			attr.sample_stack_user = atoi(optarg);
		else
			return 2;
	}
	if (!event || !path || optind == argc)
		errx(2, "usage: [-ad] [-s BYTES] -e EVENT -o FILE COMMAND...");

	choose_event(event);
	if (attr.sample_stack_user) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER |
				    PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = USER_REGS;
	}
	traced = !strncmp(event, "step", 4);
	child = spawn(argv + optind, traced, &gate);
	out = fopen(path, "w");
	if (!out)
		err(1, "%s", path);
	write_header();
	open_events(everyone ? -1 : child);
	if (everyone)
		set_sampling(true);
	close(gate);

	status = traced ? step(child, !strcmp(event, "step-all")) :
			  follow(child);
	set_sampling(false);
	drain();
	if (ferror(out) || fclose(out))
		err(1, "%s", path);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
