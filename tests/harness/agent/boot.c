// SPDX-License-Identifier: GPL-2.0
/*
 * From the initramfs to a usable system.  The initramfs holds:
 *
 *   /drivers/N	modules to insert, in order
 *   /extra/	files to lay over the root
 *   /binds	pairs of lines: what to bind, and where
 *
 * The last two apply when agent_root= names a directory of the host.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent.h"

void make_parents(const char *path)
{
	char *copy = strdupa(path), *slash = copy;

	while ((slash = strchr(slash + 1, '/'))) {
		*slash = '\0';
		mkdir(copy, 0755);
		*slash = '/';
	}
}

/* Returns an errno. */
int insert_module(const char *path, const char *parameters)
{
	int fd = open(path, O_RDONLY), error = 0;

	if (fd < 0)
		return errno;
	if (syscall(SYS_finit_module, fd, parameters, 0))
		error = errno;
	close(fd);
	return error;
}

static int try_mount(const char *type, const char *place)
{
	mkdir(place, 0755);
	return mount(type, place, type, 0, NULL);
}

static void must_mount(const char *source, const char *place, const char *type,
		       unsigned long flags, const char *options)
{
	mkdir(place, 0755);
	if (mount(source, place, type, flags, options))
		err(1, "mount %s on %s", source, place);
}

static void insert_drivers(void)
{
	char path[32];

	for (int i = 0;; i++) {
		snprintf(path, sizeof(path), "/drivers/%d", i);
		if (access(path, F_OK))
			return;
		errno = insert_module(path, "");
		if (errno)
			err(1, "%s", path);
	}
}

/* The host's files, read-only, below a layer in memory that takes writes. */
static void switch_root(const char *root)
{
	char options[PATH_MAX];

	must_mount("host", "/host", "virtiofs", MS_RDONLY, NULL);
	must_mount("tmpfs", "/rw", "tmpfs", 0, NULL);
	mkdir("/rw/upper", 0755);
	mkdir("/rw/work", 0755);
	snprintf(options, sizeof(options),
		 "lowerdir=/extra:/host%s,upperdir=/rw/upper,workdir=/rw/work",
		 root);
	/* Served by an ordinary user, root's set-user-ID files are nobody's. */
	must_mount("overlay", "/new", "overlay", MS_NOSUID, options);
	must_mount("/host", "/new/host", NULL, MS_BIND, NULL);
	/* Inside a mere chroot, nobody may make a user namespace. */
	if (chdir("/new") || mount(".", "/", NULL, MS_MOVE, NULL) ||
	    chroot("."))
		err(1, "switching the root");
}

static void bind_all(FILE *list)
{
	char source[PATH_MAX], place[PATH_MAX];
	struct stat st;

	while (fscanf(list, " %4095[^\n] %4095[^\n]", source, place) == 2) {
		make_parents(place);
		if (!stat(source, &st) && S_ISREG(st.st_mode))
			mknod(place, S_IFREG | 0644, 0);
		must_mount(source, place, NULL, MS_BIND, NULL);
	}
	fclose(list);
}

void boot(void)
{
	const char *root = getenv("agent_root");
	FILE *binds = fopen("/binds", "r");

	insert_drivers();
	if (root)
		switch_root(root);

	must_mount("devtmpfs", "/dev", "devtmpfs", 0, NULL);
	must_mount("proc", "/proc", "proc", 0, NULL);
	must_mount("sysfs", "/sys", "sysfs", 0, NULL);
	/* Small kernels lack some of these. */
	try_mount("tmpfs", "/tmp");
	try_mount("tmpfs", "/run");
	try_mount("tmpfs", "/dev/shm");
	try_mount("devpts", "/dev/pts");
	try_mount("debugfs", "/sys/kernel/debug");
	try_mount("tracefs", "/sys/kernel/tracing");
	try_mount("securityfs", "/sys/kernel/security");
	try_mount("bpf", "/sys/fs/bpf");
	if (binds)
		bind_all(binds);

	if (symlink("/proc/self/fd", "/dev/fd") ||
	    symlink("fd/0", "/dev/stdin") || symlink("fd/1", "/dev/stdout") ||
	    symlink("fd/2", "/dev/stderr") || chdir("/tmp"))
		err(1, "setting up /dev and /tmp");

	clearenv();
	setenv("PATH", "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 1);
	setenv("HOME", "/tmp", 1);
}
