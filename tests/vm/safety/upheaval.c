// SPDX-License-Identifier: GPL-2.0
/*
 * upheaval DWUNWIND_KO OTHER_KO SECONDS LOADS WALKS
 *
 * Samples from IRQ, NMI and a tracepoint, and keeps changing all that a walk
 * rests on, until it has run for SECONDS, loaded dwunwind LOADS times, and seen
 * WALKS walks. Prints the counters that each load ended with. It runs no
 * program, since on an emulated debug kernel each would take a second.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define PARAMETER(name) "/sys/module/dwunwind/parameters/" name

static const struct setting {
	const char *path;
	const char *odd, *usual;
	unsigned int odd_ms, usual_ms;
} settings[] = {
	{ PARAMETER("user_budget_kb"), "40", "65536", 300, 1400 },
	{ PARAMETER("perf_hook"), "0", "1", 100, 19000 },
	{ "/sys/devices/system/cpu/cpu1/online", "0", "1", 500, 13000 },
};

/* How long dwunwind stays: it also goes while it is still finding its feet. */
static const unsigned int stays_ms[] = { 4000, 100, 400, 800 };
#define OVERLAP_MS 300
#define GUEST_CPUS 2
#define CLOCK_PERIOD_NS 7000003
#define EVENTS_PER_HIT 4

static atomic_bool done;
static atomic_long busy_until;

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

/* A parameter is gone while dwunwind is, and that is as it should be. */
static void try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	(void)!write(fd, text, strlen(text));
	close(fd);
}

static void *flip(void *arg)
{
	const struct setting *setting = arg;

	while (!done) {
		sleep_ms(setting->usual_ms);
		try_write(setting->path, setting->odd);
		sleep_ms(setting->odd_ms);
		try_write(setting->path, setting->usual);
	}
	return NULL;
}

static void insert(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (syscall(SYS_finit_module, fd, "", 0))
		err(1, "%s", path);
	close(fd);
}

/* dwunwind is busy while its device is open. */
static void take_out(const char *name)
{
	while (syscall(SYS_delete_module, name, O_NONBLOCK))
		sleep_ms(100);
}

static void *come_and_go(void *path)
{
	while (!done) {
		insert(path);
		take_out("bystander");
		sleep_ms(4000);
	}
	return NULL;
}

static void *spawn(void *unused)
{
	while (!done) {
		if (!fork())
			_exit(0);
		wait(NULL);
		sleep_ms(700);
	}
	return NULL;
}

/* With no ring buffer, a sample is made and then dropped. */
static int open_event(__u32 type, __u64 config, __u64 period, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
	};

	return syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1,
		       0);
}

static int open_tracepoint(const char *name, int cpu)
{
	char text[128];
	FILE *file;

	snprintf(text, sizeof(text), "/sys/kernel/tracing/events/%s/id", name);
	file = fopen(text, "r");
	if (!file || !fgets(text, sizeof(text), file))
		err(1, "%s", name);
	fclose(file);
	return open_event(PERF_TYPE_TRACEPOINT, atol(text), 1, cpu);
}

/* A CPU that goes offline takes its events with it, so they are renewed. */
static void *sample_cpus(void *unused)
{
	while (!done) {
		int fds[GUEST_CPUS][2];

		for (int cpu = 0; cpu < GUEST_CPUS; cpu++) {
			fds[cpu][0] = open_tracepoint("nmi/nmi_handler", cpu);
			fds[cpu][1] = open_event(PERF_TYPE_SOFTWARE,
						 PERF_COUNT_SW_CPU_CLOCK,
						 CLOCK_PERIOD_NS, cpu);
		}
		if (fds[0][0] < 0 || fds[0][1] < 0)
			err(1, "perf_event_open");
		sleep_ms(11000);
		for (int cpu = 0; cpu < GUEST_CPUS; cpu++) {
			close(fds[cpu][0]);
			close(fds[cpu][1]);
		}
	}
	return NULL;
}

/* Busy only while dwunwind is there, and as it begins to go. */
static void *sample_self(void *unused)
{
	for (int i = 0; i < EVENTS_PER_HIT; i++)
		if (open_tracepoint("syscalls/sys_enter_getpriority", -1) < 0)
			err(1, "perf_event_open");
	while (!done) {
		if (now_ms() > busy_until)
			sleep_ms(50);
		else
			getpriority(PRIO_PROCESS, 0);
	}
	return NULL;
}

/* Returns the number of walks. */
static long print_counters(void)
{
	FILE *status = fopen("/dev/dwunwind", "r");
	char line[2048];
	long walks = 0;

	if (!status)
		err(1, "/dev/dwunwind");
	while (fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "version ", 8) ||
		    !strncmp(line, "count ", 6))
			fputs(line, stdout);
		if (!strncmp(line, "count walks.", 12))
			walks += atol(strrchr(line, ' '));
	}
	fclose(status);
	fflush(stdout);
	return walks;
}

int main(int argc, char **argv)
{
	void *(*const jobs[])(void *) = { come_and_go, spawn, sample_cpus,
					  sample_self };
	pthread_t threads[ARRAY_SIZE(settings) + ARRAY_SIZE(jobs)];
	pthread_t *thread = threads;
	long loads, walks;
	time_t end;

	if (argc != 6)
		errx(2, "usage: DWUNWIND_KO OTHER_KO SECONDS LOADS WALKS");
	end = time(NULL) + atol(argv[3]);
	loads = atol(argv[4]);
	walks = atol(argv[5]);

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		pthread_create(thread++, NULL, flip, (void *)&settings[i]);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		pthread_create(thread++, NULL, jobs[i], argv[2]);

	/* Or dwunwind would be absent for most of the time. */
	setpriority(PRIO_PROCESS, 0, -20);
	for (long n = 0; n < loads || walks > 0 || time(NULL) < end; n++) {
		unsigned int stay = stays_ms[n % ARRAY_SIZE(stays_ms)];

		busy_until = now_ms() + stay + OVERLAP_MS;
		sleep_ms(stay);
		walks -= print_counters();
		take_out("dwunwind");
		insert(argv[1]);
	}

	done = true;
	while (thread > threads)
		pthread_join(*--thread, NULL);
	return 0;
}
