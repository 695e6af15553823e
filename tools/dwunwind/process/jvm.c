// SPDX-License-Identifier: GPL-2.0
/*
 * A JVM takes commands on the socket /tmp/.java_pidPID. It makes that when it
 * gets SIGQUIT while /tmp/.attach_pidPID exists. Another program would die of
 * that signal, and a JVM that forbids attaching would print its threads.
 *
 * The process owns that /tmp, so we act there with no more than its own rights.
 */
#include "jvm.h"

#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "thread.h"

#define LISTEN_MS 4000
#define STEP_MS 10
#define TIMEOUT_S 10

static bool handles_sigquit(pid_t pid)
{
	char *mask = thread_status(pid, "\nSigCgt:");
	bool handles = mask && strtoull(mask, NULL, 16) & BIT_ULL(SIGQUIT - 1);

	free(mask);
	return handles;
}

/* With -Xrs there is no dispatcher, and a handler would be the program's own. */
static bool has_hotspot_threads(pid_t pid)
{
	bool dispatcher = false, vm = false;
	pid_t *tids = list_ids(pid);

	for (size_t i = 0; tids && tids[i] && !(dispatcher && vm); i++) {
		char *name = thread_name(tids[i]);

		dispatcher |= !strcmp(name, "Signal Dispatch");
		vm |= !strcmp(name, "VM Thread");
		free(name);
	}
	free(tids);
	return dispatcher && vm;
}

/* Returns the first byte after @text and any NULs, or -1 if the file lacks it. */
static int byte_after(const char *path, const char *text)
{
	static char data[1 << 20];
	int found = open(path, O_PATH | O_NOFOLLOW), fd = -1;
	const char *at, *end;
	struct stat st;

	if (!fstat(found, &st) && S_ISREG(st.st_mode))
		fd = open(fd_path(found), O_RDONLY);
	end = data + max_t(ssize_t, read(fd, data, sizeof(data)), 0);
	close(fd);
	close(found);
	at = memmem(data, end - data, text, strlen(text));
	if (!at)
		return -1;
	for (at += strlen(text); at < end && !*at;)
		at++;
	return at < end ? (u8)*at : 0;
}

static bool has_forbidding_option(pid_t pid)
{
	static const char option[] = "+DisableAttachMechanism";

	return byte_after(xasprintf("/proc/%d/cmdline", pid), option) >= 0 ||
	       byte_after(xasprintf("/proc/%d/environ", pid), option) >= 0;
}

/* The option may come from a file. The JVM's counters, if it has any, tell. */
static bool counters_forbid(const struct perf_map_home *home)
{
	glob_t found;

	return !glob(xasprintf("hsperfdata_*/%d", home->pid), 0, NULL,
		     &found) &&
	       byte_after(found.gl_pathv[0], "sun.rt.jvmCapabilities") == '0';
}

/* Returns -1 unless it is @pid that listens. */
static int connect_to(pid_t pid, const struct perf_map_home *home)
{
	int found =
		open(xasprintf(".java_pid%d", home->pid), O_PATH | O_NOFOLLOW);
	struct sockaddr_un address = { AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	socklen_t size = sizeof(struct ucred);
	struct ucred peer = {};
	struct stat st;

	strcpy(address.sun_path, fd_path(found));
	if (!fstat(found, &st) && S_ISSOCK(st.st_mode) &&
	    !connect(fd, (struct sockaddr *)&address, sizeof(address)))
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	close(found);
	if (peer.pid == pid)
		return fd;
	close(fd);
	return -1;
}

static int start_listener(pid_t pid, int pidfd,
			  const struct perf_map_home *home)
{
	char *name = xasprintf(".attach_pid%d", home->pid);
	int fd = -1;

	if (mknod(name, S_IFREG | 0600, 0))
		return -1;
	if (!syscall(SYS_pidfd_send_signal, pidfd, SIGQUIT, NULL, 0))
		for (int ms = 0;
		     fd < 0 && ms < LISTEN_MS &&
		     !poll(&(struct pollfd){ pidfd, POLLIN }, 1, STEP_MS);
		     ms += STEP_MS)
			fd = connect_to(pid, home);
	unlink(name);
	return fd;
}

static enum jvm_answer send_command(int fd)
{
	/* The protocol's version, an operation, and three arguments */
	static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
	char reply[256] = "";

	if (send(fd, request, sizeof(request), MSG_NOSIGNAL) !=
		    sizeof(request) ||
	    recv(fd, reply, sizeof(reply) - 1, MSG_WAITALL) <= 0)
		return JVM_SILENT;
	return *reply == '0' && !strstr(reply, "Unknown diagnostic") ?
		       JVM_WROTE_MAP :
		       JVM_TOO_OLD;
}

static bool become_owner(pid_t pid, uid_t uid)
{
	gid_t gid = thread_number(pid, "\nGid:");

	if (!geteuid())
		setgroups(0, NULL);
	return (s32)gid != -1 && !setresgid(gid, gid, gid) &&
	       !setresuid(uid, uid, uid);
}

/* This process ends next, so nothing needs to be freed. */
static enum jvm_answer ask(pid_t pid, const struct perf_map_home *home)
{
	int pidfd = syscall(SYS_pidfd_open, pid, 0), fd;
	bool forbidden = has_forbidding_option(pid);
	bool ready = handles_sigquit(pid) && has_hotspot_threads(pid);

	if (fchdir(STDIN_FILENO) || !become_owner(pid, home->owner))
		return JVM_OUT_OF_REACH;
	fd = connect_to(pid, home);
	if (fd >= 0)
		return send_command(fd);
	if (forbidden || counters_forbid(home))
		return JVM_FORBIDS;
	if (!ready)
		return JVM_NOT_READY;
	if (access(".", W_OK))
		return JVM_OUT_OF_REACH;
	fd = start_listener(pid, pidfd, home);
	return fd < 0 ? JVM_SILENT : send_command(fd);
}

pid_t jvm_ask(pid_t pid, const struct perf_map_home *home)
{
	pid_t child = fork();

	if (child)
		return child;
	keep_only_fd(home->tmp);
	alarm(TIMEOUT_S);
	_exit(ask(pid, home));
}
