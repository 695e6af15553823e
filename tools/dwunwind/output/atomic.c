// SPDX-License-Identifier: GPL-2.0
#include "atomic.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* With no @fill, the temporary file is only made and removed. */
const char *write_atomically(const char *path,
			     const char *(*fill)(int fd, void *ctx), void *ctx)
{
	const char *slash = strrchr(path, '/'), *error = NULL;
	mode_t mask = umask(0);
	sigset_t all, old;
	char *temporary;
	struct stat st;
	int fd;

	umask(mask);
	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		return "not a regular file";
	temporary = xasprintf("%.*s.dwunwind-XXXXXX",
			      slash ? (int)(slash + 1 - path) : 0, path);
	signal(SIGXFSZ, SIG_IGN);
	/* Ctrl-C must not leave the temporary file behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	fd = mkstemp(temporary);
	if (fd < 0)
		error = strerror(errno);
	else if (fill)
		error = fill(fd, ctx);
	if (fill && !error &&
	    (fchmod(fd, 0666 & ~mask) || fsync(fd) || rename(temporary, path)))
		error = strerror(errno);
	if (fd >= 0) {
		close(fd);
		if (error || !fill)
			unlink(temporary);
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	free(temporary);
	return error;
}

const char *check_writable(const char *path)
{
	return write_atomically(path, NULL, NULL);
}
