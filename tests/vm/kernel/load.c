// SPDX-License-Identifier: GPL-2.0
/*
 * load DIRECTORY ROUNDS: keeps the kernel busy with files, faults, signals,
 * processes and loopback packets, which pass through a JIT-compiled filter.
 * Compile it with NETWORK as 0 for a kernel that has none.
 */
#include <arpa/inet.h>
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELPER_CALLS 100
#define must(call) checked(call, #call)

static char data[32 << 10];

static long checked(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

static void files(void)
{
	struct stat st;
	DIR *directory;
	int fd;

	for (int i = 0; i < 4; i++) {
		fd = must(open("new", O_CREAT | O_RDWR, 0600));
		must(write(fd, data, sizeof(data)));
		if (!i)
			must(fsync(fd));
		must(pread(fd, data, sizeof(data), 0));
		must(ftruncate(fd, 100));
		close(fd);
		must(rename("new", "old"));
		must(stat("old", &st));
		must(unlink("old"));
	}
	directory = opendir("/proc/self");
	while (directory && readdir(directory))
		;
	closedir(directory);
}

/* The kernel itself takes the faults, as it copies into untouched pages. */
static void faults(void)
{
	char *pages = mmap(NULL, sizeof(data), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int ends[2];

	must(pipe(ends));
	must(write(ends[1], data, sizeof(data)));
	must(read(ends[0], pages, sizeof(data)));
	close(ends[0]);
	close(ends[1]);
	must(munmap(pages, sizeof(data)));
}

static void on_signal(int number)
{
}

static void processes(void)
{
	if (!must(fork()))
		_exit(raise(SIGUSR1));
	must(wait(NULL));
}

static int filter(void)
{
	struct bpf_insn code[HELPER_CALLS + 2] = {
		[0 ... HELPER_CALLS - 1] = { .code = BPF_JMP | BPF_CALL,
					     .imm = BPF_FUNC_get_prandom_u32 },
		{ .code = BPF_ALU | BPF_MOV | BPF_K, .imm = -1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = HELPER_CALLS + 2,
		.prog_name = "load_filter",
	};

	/* Linux 5.10 counts a program as locked memory. */
	must(setrlimit(RLIMIT_MEMLOCK,
		       &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	attr.insns = (unsigned long)code;
	attr.license = (unsigned long)"GPL";
	return must(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)));
}

/* Returns a socket that sends to itself. */
static int loopback(void)
{
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct sockaddr_in self = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int fd = must(socket(AF_INET, SOCK_DGRAM, 0)), program = filter();
	socklen_t size = sizeof(self);

	must(ioctl(fd, SIOCSIFFLAGS, &up));
	must(bind(fd, &self, size));
	must(getsockname(fd, &self, &size));
	must(connect(fd, &self, size));
	must(setsockopt(fd, SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof(int)));
	return fd;
}

static void packets(int fd)
{
	for (int i = 0; i < 8; i++) {
		must(send(fd, data, 1000, 0));
		must(recv(fd, data, 1000, 0));
	}
}

int main(int argc, char **argv)
{
	int fd = NETWORK ? loopback() : -1;

	if (argc != 3)
		errx(2, "usage: load DIRECTORY ROUNDS");
	must(chdir(argv[1]));
	signal(SIGUSR1, on_signal);
	for (int rounds = atoi(argv[2]); rounds--;) {
		if (NETWORK)
			packets(fd);
		files();
		faults();
		processes();
	}
	return 0;
}
