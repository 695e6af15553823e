// SPDX-License-Identifier: GPL-2.0
/*
 * A process whose threads wait in known places.
 *
 *   waits CASE [ARGUMENT]
 *
 * It prints a line once all of its threads have been started.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define STACK_SIZE (256 << 10)

static const char *argument;
static volatile unsigned long counter;

static void must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
}

static void ready(void)
{
	must(write(STDOUT_FILENO, "up\n", 3), "write");
}

static void start(void *(*function)(void *), const char *name, void *stack)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (stack)
		pthread_attr_setstack(&attributes, stack, STACK_SIZE);
	if (pthread_create(&thread, &attributes, function, stack))
		errx(1, "cannot make a thread");
	pthread_setname_np(thread, name);
}

static FRAME void rest(void)
{
	for (;;)
		pause();
}

static inline __attribute__((always_inline)) void take_job(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&lock);
	pthread_cond_wait(&posted, &lock); /* the pool waits here */
}

static FRAME void *worker(void *unused)
{
	for (;;)
		take_job();
	return NULL;
}

static FRAME void *listener(void *unused)
{
	struct epoll_event event;
	int fd = epoll_create1(0);

	for (;;)
		epoll_wait(fd, &event, 1, -1);
	return NULL;
}

static FRAME void handler(int signal)
{
	rest();
}

static FRAME void *signalled(void *unused)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	return NULL;
}

static FRAME void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else if (!counter)
		rest();
}

static FRAME void *deep(void *unused)
{
	descend(atoi(argument));
	return NULL;
}

static void pool(void)
{
	for (int i = atoi(argument); i; i--)
		start(worker, "worker", NULL);
}

static void server(void)
{
	argument = "4";
	pool();
	start(listener, "listener", NULL);
	start(signalled, "odd\n\"name\xff", NULL);
	start(deep, "deep", NULL);
}

static void recursion(void)
{
	start(deep, "deep", NULL);
}

static int idle_child(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	rest();
	return 0;
}

/* The parent of a vfork() waits in state D. */
static FRAME void *blocked(void *unused)
{
	static char stack[STACK_SIZE] __attribute__((aligned(16)));

	clone(idle_child, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL);
	return NULL;
}

static void state_d(void)
{
	start(blocked, "blocked", NULL);
}

/* Attaches to the process that is given, and leaves it stopped. */
static void tracer(void)
{
	must(ptrace(PTRACE_ATTACH, atoi(argument), NULL, NULL), "ptrace");
	must(waitpid(atoi(argument), NULL, 0), "waitpid");
}

/* Leaves the program that is given stopped at its first instruction. */
static void launch(void)
{
	if (!fork()) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		must(execl(argument, argument, NULL), argument);
	}
	must(wait(NULL), "wait");
}

static void orphans(void)
{
	start(worker, "worker", NULL);
	ready();
	syscall(SYS_exit, 0);
}

static FRAME void nap(void)
{
	usleep(counter++ % 64 * 200);
}

/* Frames of one size, so that half of each chain would look like a stack. */
#define LINK(name, next)                    \
	static FRAME void name(void)        \
	{                                   \
		volatile char filler[2048]; \
		filler[0] = 0;              \
		next();                     \
		counter += filler[0];       \
	}
LINK(left3, nap)
LINK(left2, left3)
LINK(left1, left2)
LINK(right3, nap)
LINK(right2, right3)
LINK(right1, right2)

static FRAME void *flipper(void *unused)
{
	for (;;) {
		left1();
		right1();
	}
	return NULL;
}

static FRAME void turn(void)
{
	counter++;
}

LINK(up2, turn)
LINK(up1, up2)
LINK(down2, turn)
LINK(down1, down2)

static FRAME void *spinner(void *unused)
{
	for (;;) {
		up1();
		down1();
	}
	return NULL;
}

/* Its stack is longer than the first copy that is taken. */
static FRAME void sink(int depth)
{
	volatile char filler[4096];

	filler[0] = depth;
	if (depth)
		sink(depth - 1);
	while (!filler[0])
		counter++;
}

/* One system call takes as long as clearing a gigabyte does. */
static FRAME void *reader(void *unused)
{
	const size_t size = 1 << 20;
	struct iovec parts[1024];
	int fd = open("/dev/zero", O_RDONLY);

	parts[0] = (struct iovec){ malloc(size), size };
	for (int i = 1; i < 1024; i++)
		parts[i] = parts[0];
	for (;;)
		must(readv(fd, parts, 1024), "readv");
	return NULL;
}

static void restless(void)
{
	for (int i = 0; i < 8; i++)
		start(flipper, "flipper", NULL);
}

static void spin(void)
{
	start(spinner, "spinner", NULL);
}

static void spin_deep(void)
{
	ready();
	sink(100);
}

static void spin_in_kernel(void)
{
	start(reader, "reader", NULL);
}

/* Calls rest() from a copy of its own code, as a JIT's would. */
static FRAME void relay(void (*function)(void))
{
	function();
	function();
}

static FRAME void *generated(void *unused)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, relay, 128);
	__builtin___clear_cache(code, code + 128);
	((typeof(relay) *)code)(rest);
	return NULL;
}

static void jit(void)
{
	start(generated, "jit", NULL);
}

static char *map(int flags, int fd)
{
	char *memory = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | flags, fd, 0);

	must(memory == MAP_FAILED ? -1 : 0, "mmap");
	return memory;
}

/* Takes away the page with this frame's return address, for good. */
static FRAME void lose_page(int fault_fd)
{
	unsigned long size = getpagesize();
	unsigned long page = (unsigned long)__builtin_frame_address(0) & -size;
	struct uffdio_register range = { { page, size },
					 UFFDIO_REGISTER_MODE_MISSING };
	/* The thread itself goes on below that page. */
	volatile char *below = alloca(3 * size);

	*below = 0;
	if (ioctl(fault_fd, UFFDIO_REGISTER, &range) ||
	    madvise((void *)page, size, MADV_DONTNEED))
		err(1, "userfaultfd");
	rest();
}

static FRAME void *paged_out(void *unused)
{
	struct uffdio_api api = { UFFD_API };
	volatile char *gap = alloca(2 * getpagesize());
	int fd = syscall(SYS_userfaultfd, 0);

	*gap = 0;
	must(ioctl(fd, UFFDIO_API, &api), "userfaultfd");
	lose_page(fd);
	return NULL;
}

static void lost_page(void)
{
	start(paged_out, "paged_out", NULL);
	start(worker, "worker", NULL);
}

/* Reading through "mem" keeps mmap_lock while it waits for the file. */
static FRAME void *holder(void *unused)
{
	char *memory = map(0, open(argument, O_RDONLY)), byte;

	if (pread(open("/proc/self/mem", O_RDONLY), &byte, 1, (off_t)memory) <
	    0)
		err(1, "pread");
	return NULL;
}

/* Once a writer waits for the lock, no new reader gets it either. */
static FRAME void *writer(void *unused)
{
	for (;; usleep(10000))
		munmap(map(MAP_ANONYMOUS, -1), STACK_SIZE);
	return NULL;
}

static void locked(void)
{
	start(writer, "writer", NULL);
	start(holder, "holder", NULL);
}

/* exec waits for the file's server to hear of the close. */
static void stuck_exec(void)
{
	must(open("fuse/file", O_RDONLY | O_CLOEXEC), "open");
	must(kill(atoi(argument), SIGSTOP), "kill");
	sleep(1);
	ready();
	must(execl("/proc/self/exe", "waits", "pool", "0", NULL), "exec");
}

static const struct {
	const char *name;
	void (*set_up)(void);
} cases[] = {
	{ "server", server },
	{ "pool", pool },
	{ "recursion", recursion },
	{ "state-d", state_d },
	{ "tracer", tracer },
	{ "launch", launch },
	{ "orphans", orphans },
	{ "restless", restless },
	{ "spin", spin },
	{ "spin-deep", spin_deep },
	{ "spin-in-kernel", spin_in_kernel },
	{ "jit", jit },
	{ "stuck-exec", stuck_exec },
	{ "lost-page", lost_page },
	{ "locked", locked },
};

int main(int argc, char **argv)
{
	argument = argv[2];
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		if (argc < 2 || strcmp(argv[1], cases[i].name))
			continue;
		cases[i].set_up();
		ready();
		rest();
	}
	errx(2, "no such case");
}
