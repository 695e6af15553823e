// SPDX-License-Identifier: GPL-2.0
/* Carries out the host's requests, one at a time. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "agent.h"

struct header {
	uint8_t kind;
	uint32_t size;
} __attribute__((__packed__));

static int port, kernel_log, child_signals;
static char buffer[65536];

/* Returns an errno. */
static int write_all(int fd, const void *data, size_t size)
{
	for (ssize_t done; size; data += done, size -= done) {
		done = write(fd, data, size);
		if (done < 0)
			return errno;
	}
	return 0;
}

static void receive(void *data, size_t size)
{
	for (ssize_t done; size; data += done, size -= done) {
		done = read(port, data, size);
		if (done < 0)
			err(1, "reading from the host");
	}
}

static void reply(enum reply kind, const void *data, size_t size)
{
	struct header header = { kind, htonl(size) };

	if (write_all(port, &header, sizeof(header)) ||
	    write_all(port, data, size))
		err(1, "writing to the host");
}

/* Passes on what one read() gives, and returns its result. */
static ssize_t forward(int fd, enum reply kind)
{
	ssize_t size = read(fd, buffer, sizeof(buffer));

	if (size > 0)
		reply(kind, buffer, size);
	return size;
}

static void finish(uint8_t status)
{
	ssize_t size;

	/* EPIPE: records were overwritten, and the next read carries on. */
	do {
		size = forward(kernel_log, REPLY_LOG);
	} while (size > 0 || (size < 0 && errno == EPIPE));
	reply(REPLY_STATUS, &status, 1);
}

static int explain(int error)
{
	const char *text = strerror(error);

	if (error) {
		reply(REPLY_STDERR, text, strlen(text));
		reply(REPLY_STDERR, "\n", 1);
	}
	return error;
}

static void start(char *words, size_t size, int out, int errors)
{
	char **argv = calloc(size + 1, sizeof(*argv));
	sigset_t none;

	for (size_t at = 0, n = 0; at < size; at += strlen(words + at) + 1)
		argv[n++] = words + at;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
	dup2(out, 1);
	dup2(errors, 2);
	execvp(argv[0], argv);
	err(127, "%s", argv[0]);
}

/* Passes on the last output, and spares background jobs a SIGPIPE. */
static void drain(int fd, enum reply kind)
{
	struct pollfd writers = { .fd = fd };
	int left = 0;

	ioctl(fd, FIONREAD, &left);
	while (left > 0)
		left -= forward(fd, kind);
	if (!poll(&writers, 1, 0) && !fork()) {
		while (read(fd, buffer, sizeof(buffer)) > 0)
			;
		_exit(0);
	}
	close(fd);
}

/* Reaps every dead child, as init must; true if @command was among them. */
static int reap(pid_t command, int *status)
{
	struct signalfd_siginfo info;
	int found = 0, code;
	pid_t pid;

	if (read(child_signals, &info, sizeof(info)) < 0)
		err(1, "signalfd");
	while ((pid = waitpid(-1, &code, WNOHANG)) > 0) {
		if (pid != command)
			continue;
		*status = WIFEXITED(code) ? WEXITSTATUS(code) :
					    128 + WTERMSIG(code);
		found = 1;
	}
	return found;
}

static int supervise(pid_t command, int out, int errors)
{
	struct pollfd fds[] = {
		{ out, POLLIN, 0 },
		{ errors, POLLIN, 0 },
		{ port, POLLIN, 0 },
		{ child_signals, POLLIN, 0 },
	};
	struct header cancel;
	int status;

	do {
		poll(fds, 4, -1);
		if (fds[0].revents && forward(out, REPLY_STDOUT) <= 0)
			fds[0].fd = -1;
		if (fds[1].revents && forward(errors, REPLY_STDERR) <= 0)
			fds[1].fd = -1;
		if (fds[2].revents) {
			receive(&cancel, sizeof(cancel));
			kill(-command, SIGKILL);
		}
	} while (!fds[3].revents || !reap(command, &status));
	drain(out, REPLY_STDOUT);
	drain(errors, REPLY_STDERR);
	return status;
}

static int run(char *words, size_t size)
{
	int out[2], errors[2];
	pid_t command;

	if (pipe2(out, O_CLOEXEC) || pipe2(errors, O_CLOEXEC))
		err(1, "pipe");
	command = fork();
	if (command < 0)
		err(1, "fork");
	if (!command)
		start(words, size, out[1], errors[1]);
	close(out[1]);
	close(errors[1]);
	return supervise(command, out[0], errors[0]);
}

static int put(const char *path, const char *content, size_t size)
{
	int fd, error;

	make_parents(path);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755);
	if (fd < 0)
		return errno;
	error = write_all(fd, content, size);
	close(fd);
	return error;
}

static int get(const char *path)
{
	int fd = open(path, O_RDONLY), error;
	ssize_t size;

	if (fd < 0)
		return errno;
	do {
		size = forward(fd, REPLY_STDOUT);
	} while (size > 0);
	error = size ? errno : 0;
	close(fd);
	return error;
}

/* In a child, since a module's init may oops, and init has to survive. */
static int insmod(const char *path, const char *parameters)
{
	pid_t child = fork();
	int code;

	if (!child)
		_exit(insert_module(path, parameters));
	if (child < 0 || waitpid(child, &code, 0) < 0)
		return errno;
	return WIFEXITED(code) ? WEXITSTATUS(code) : EINTR;
}

static int serve(enum request kind, char *payload, size_t size)
{
	char *rest = payload + strlen(payload) + 1;

	switch (kind) {
	case REQ_RUN:
		return run(payload, size);
	case REQ_PUT:
		return explain(put(payload, rest, payload + size - rest));
	case REQ_GET:
		return explain(get(payload));
	case REQ_INSMOD:
		return explain(insmod(payload, rest));
	case REQ_RMMOD:
		return syscall(SYS_delete_module, payload, 0) ? explain(errno) :
								0;
	default:
		return 0;
	}
}

static void open_port(const char *path)
{
	struct termios mode;

	/* A virtio port appears some time after its driver. */
	while ((port = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
		usleep(10000);
	if (!tcgetattr(port, &mode)) {
		cfmakeraw(&mode);
		tcsetattr(port, TCSANOW, &mode);
	}
}

int main(void)
{
	const char *port_path = getenv("agent_port");
	struct header header;
	sigset_t children;

	if (getpid() != 1 || !port_path)
		errx(1, "this program is the init of a test guest");
	boot();
	open_port(port_path);
	kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	child_signals = signalfd(-1, &children, SFD_CLOEXEC);
	if (kernel_log < 0 || child_signals < 0)
		err(1, "/dev/kmsg or signalfd");

	finish(0);
	for (;;) {
		size_t size;
		char *payload;

		receive(&header, sizeof(header));
		size = ntohl(header.size);
		payload = calloc(size + 1, 1);
		if (!payload)
			err(1, "a request of %zu bytes", size);
		receive(payload, size);
		if (header.kind != REQ_CANCEL)
			finish(serve(header.kind, payload, size));
		free(payload);
	}
}
