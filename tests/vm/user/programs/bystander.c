// SPDX-License-Identifier: GPL-2.0
/* What ordinary processes do, and a profile must not disturb. x86-64 only. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "case.h"

#define PAGE 4096
#define READ_EXEC (PROT_READ | PROT_EXEC)
#define READ_WRITE (PROT_READ | PROT_WRITE)

typedef void (*caller_t)(void (*callback)(void));

/* push rbp; mov rbp,rsp; call rdi; pop rbp; ret */
static const char call_back[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
static char *jit_page;

static void *must_map(size_t size, int protection, int flags, int fd, off_t at)
{
	void *base = mmap(NULL, size, protection, flags, fd, at);

	if (base == MAP_FAILED)
		err(1, "mmap");
	return base;
}

static void *map_anon(size_t size, int protection)
{
	return must_map(size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void protect(void *page, int protection)
{
	if (mprotect(page, PAGE, protection))
		err(1, "mprotect");
}

static caller_t load(const char *path)
{
	void *handle = dlopen(path, RTLD_NOW);

	if (!handle)
		errx(1, "%s", dlerror());
	return dlsym(handle, "lib_outer");
}

/* A virus scanner of the mount args[0]. It loads a plug-in before each answer. */
CASE(scans)
{
	int fd = fanotify_init(FAN_CLASS_CONTENT, O_RDONLY);
	struct fanotify_event_metadata event;

	if (fd < 0 || fanotify_mark(fd, FAN_MARK_ADD | FAN_MARK_MOUNT,
				    FAN_ACCESS_PERM, AT_FDCWD, args[0]))
		err(1, "fanotify");
	close(STDOUT_FILENO);
	while (read(fd, &event, sizeof(event)) == sizeof(event)) {
		struct fanotify_response answer = { event.fd, FAN_ALLOW };

		if (args[1])
			load(*++args);
		if (write(fd, &answer, sizeof(answer)) < 0)
			err(1, "answer");
		close(event.fd);
	}
}

/* Runs the code at offset args[1] of a file, and fails if the file was read. */
CASE(watches)
{
	int watch = inotify_init1(IN_NONBLOCK), fd = open(args[0], O_RDONLY);
	char *base, events[256];

	if (inotify_add_watch(watch, args[0], IN_ACCESS) < 0)
		err(1, "inotify");
	base = must_map(lseek(fd, 0, SEEK_END), READ_EXEC, MAP_PRIVATE, fd, 0);
	((caller_t)(base + atol(args[1])))(spot);
	if (read(watch, events, sizeof(events)) > 0)
		errx(1, "%s was read", args[0]);
}

/* Joins the cgroup whose cgroup.procs is args[0], and then loads args[1]. */
CASE(joins)
{
	int fd = open(args[0], O_WRONLY);

	if (write(fd, "0", 1) < 0)
		err(1, "%s", args[0]);
	load(args[1])(spot);
}

/* Calls into a library, and again each time a line arrives. */
CASE(lingers)
{
	caller_t call = load(args[0]);

	do
		call(spot);
	while (getchar() == '\n');
}

/* Prints the clock ticks that loading each library takes. */
CASE(times_loads)
{
	for (; *args; args++) {
		unsigned long long start = __rdtsc();

		load(*args);
		printf("%llu\n", __rdtsc() - start);
		usleep(20000);
	}
}

/*
 * Has args[0] mappings of code and a heap of args[2] MiB. Makes one of them
 * writable and executable again args[1] times, and prints the ticks for each.
 */
CASE(flips)
{
	size_t count = atol(args[0]), flips = atol(args[1]);
	size_t heap = (atol(args[2]) << 20) + PAGE;
	char *base = map_anon((2 * count + 1) * PAGE, PROT_NONE) + PAGE;
	char *page = base + count / 2 * 2 * PAGE;
	unsigned long long start;

	memset(map_anon(heap, READ_WRITE), 1, heap);
	for (size_t i = 0; i < count; i++)
		protect(base + 2 * i * PAGE, READ_EXEC);

	start = __rdtsc();
	for (size_t i = 0; i < flips; i++) {
		protect(page, READ_WRITE);
		*page = i;
		protect(page, READ_EXEC);
	}
	printf("%llu\n", (__rdtsc() - start) / flips);
}

static void generate(const char *code, size_t size)
{
	jit_page = map_anon(PAGE, READ_WRITE);
	memcpy(jit_page, code, size);
	protect(jit_page, READ_EXEC);
}

static FRAME void patcher(void)
{
	protect(jit_page, READ_WRITE);
	spot();
	protect(jit_page, READ_EXEC);
}

/* Generated code calls the JIT, which patches it. */
CASE(patches)
{
	generate(call_back, sizeof(call_back));
	((caller_t)jit_page)(patcher);
}

/* The same stack 100 times, while other code comes and goes. */
CASE(churns)
{
	for (volatile int i = 0; i < 100; i++) {
		inner();
		generate(call_back, sizeof(call_back));
		if (i % 2)
			protect(jit_page, PROT_NONE);
	}
}

/* Writes args[0] pieces of code through one view of a memfd, for another. */
CASE(maps_twice)
{
	int fd = memfd_create("jit", 0), count = atoi(args[0]);
	char *writable, *code = NULL;

	if (ftruncate(fd, count * PAGE))
		err(1, "memfd");
	writable = must_map(count * PAGE, READ_WRITE, MAP_SHARED, fd, 0);
	memcpy(writable, call_back, sizeof(call_back));
	for (int i = 0; i < count; i++)
		code = must_map(PAGE, READ_EXEC, MAP_SHARED, fd, 0);
	((caller_t)code)(spot);
}

/* Code that mremap() has moved unseen calls itself, and sleeps there. */
CASE(naps)
{
	/*
	 * push rbp; mov rbp,rsp; call 1f; pop rbp; ret
	 * 1: push rbp; mov rbp,rsp; mov eax,SYS_nanosleep; syscall; pop rbp; ret
	 */
	static const char nap[] =
		"\x55\x48\x89\xe5\xe8\x02\0\0\0\x5d\xc3"
		"\x55\x48\x89\xe5\xb8\x23\0\0\0\x0f\x05\x5d\xc3";
	const struct timespec time = { .tv_nsec = 20000000 };
	void (*moved)(const struct timespec *time, void *left);

	generate(nap, sizeof(nap));
	moved = mremap(jit_page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
		       (void *)0x70000000);
	for (int i = 0; i < 20; i++)
		moved(&time, NULL);
}

/* From x86_64-loses.S */
void loses(int depth);

CASE(loses_registers)
{
	loses(100);
}
