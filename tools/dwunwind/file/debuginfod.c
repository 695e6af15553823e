// SPDX-License-Identifier: GPL-2.0
/*
 * As in libdw, the library is opened when it is first needed. It brings libcurl
 * and a TLS library along, which a server that has no use for it can do without.
 */
#include "debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <time.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

bool use_debuginfod;

static void *library, *client;

/* The request under way */
static struct {
	const char *what;
	const char *name;
	bool announced;
	time_t shown_at;
} request;

static int show_progress(void *unused, long done, long total)
{
	time_t now = time(NULL);

	if (!request.announced)
		complain("asking debuginfod for the %s of %s", request.what,
			 request.name);
	request.announced = true;
	if (total >> 20 > 0 && now != request.shown_at &&
	    isatty(STDERR_FILENO)) {
		fprintf(stderr, "\r%ld of %ld MiB", done >> 20, total >> 20);
		fflush(stderr);
		request.shown_at = now;
	}
	return 0;
}

static bool start_client(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS") ?: "";
	void (*set_progress)(void *client, typeof(show_progress) *show);
	void *(*begin)(void);

	if (!use_debuginfod || !urls[strspn(urls, " ")])
		return false;
	if (client)
		return true;
	library = dlopen(LIBRARY, RTLD_NOW);
	if (!library) {
		complain(
			"DEBUGINFOD_URLS is set, but %s; install elfutils' debuginfod client",
			dlerror());
		use_debuginfod = false;
		return false;
	}
	begin = dlsym(library, "debuginfod_begin");
	set_progress = dlsym(library, "debuginfod_set_progressfn");
	client = must(begin());
	set_progress(client, show_progress);
	return true;
}

static char *fetch(const char *function, const char *what,
		   const struct build_id *id, const char *name)
{
	int (*find)(void *client, const u8 *id, int size, char **path);
	char *path;
	int fd;

	if (!id->size || !start_client())
		return NULL;
	request = (typeof(request)){ what, name };
	find = dlsym(library, function);
	fd = find(client, id->bytes, id->size, &path);
	if (request.shown_at)
		fputs("\r\033[K", stderr);
	if (fd >= 0) {
		close(fd);
		return path;
	}
	/* A server that is down would make each further file wait as long. */
	if (fd != -ENOENT && fd != -EFBIG) {
		complain(
			"debuginfod: %s, so going on without it; check DEBUGINFOD_URLS",
			strerror(-fd));
		use_debuginfod = false;
	}
	return NULL;
}

char *fetch_debug_file(const struct build_id *id, const char *name)
{
	return fetch("debuginfod_find_debuginfo", "debug file", id, name);
}

char *fetch_executable(const struct build_id *id, const char *name)
{
	return fetch("debuginfod_find_executable", "code", id, name);
}
