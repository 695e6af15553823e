// SPDX-License-Identifier: GPL-2.0
#include "perfmap.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "file/sort.h"
#include "thread.h"

#define MAX_MAP_BYTES (1 << 30)
/* In seconds; the times of files are coarse. */
#define CLOCK_SLACK 1

bool perf_map_find_home(struct perf_map_home *home, pid_t tid)
{
	/* A container's /tmp may be a link, and must not lead out of it. */
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT };
	char *path = xasprintf("/proc/%d/root", tid);
	int root = open(path, O_PATH | O_CLOEXEC);
	pid_t pid = thread_number(tid, "\nTgid:");

	home->pid = thread_number(tid, "\nNStgid:");
	/* A kernel with no PID namespaces has no such line. */
	if (home->pid < 0)
		home->pid = pid;
	home->owner = thread_number(tid, "\nUid:");
	home->born = thread_birth(pid);
	home->tmp =
		root < 0 ? -1 :
			   syscall(SYS_openat2, root, "tmp", &how, sizeof(how));
	close(root);
	free(path);
	return home->tmp >= 0;
}

/*
 * Anyone can put a file of that name in /tmp, so it must be the owner's. One that
 * is older than the process was left by another with the same ID.
 */
int perf_map_open(const struct perf_map_home *home)
{
	char *name = xasprintf("perf-%d.map", home->pid);
	int found = openat(home->tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC),
	    fd = -1;
	struct stat st;

	if (!fstat(found, &st) && S_ISREG(st.st_mode) &&
	    (!st.st_uid || st.st_uid == home->owner) &&
	    st.st_mtime >= home->born - CLOCK_SLACK)
		fd = open(fd_path(found), O_RDONLY | O_CLOEXEC);
	free(name);
	close(found);
	return fd;
}

/* START SIZE NAME, in hex */
static void add_line(struct perf_map *map, char *line)
{
	struct jit_symbol symbol;
	char *size, *name;

	symbol.start = strtoull(line, &size, 16);
	symbol.size = strtoull(size, &name, 16);
	if (size == line || name == size || !isblank((u8)*name))
		return;
	name += strspn(name, " \t");
	name[strcspn(name, "\r")] = '\0';
	symbol.name = name;
	if (*name)
		*array_add(map->symbols, map->count) = symbol;
}

static int by_start(const void *left, const void *right)
{
	const struct jit_symbol *a = left, *b = right;

	return compare(a->start, b->start);
}

void perf_map_read(struct perf_map *map, int fd)
{
	struct stat st;
	ssize_t size;
	u64 covered = 0;
	char *line, *end;

	*map = (struct perf_map){};
	if (fstat(fd, &st))
		return;
	if (st.st_size > MAX_MAP_BYTES) {
		complain_of_many("a perf map of over 1 GiB is left unread");
		return;
	}
	map->text = xcalloc(1, st.st_size);
	size = max_t(ssize_t, pread(fd, map->text, st.st_size, 0), 0);
	/* A last line with no end is still being written. */
	for (line = map->text;
	     (end = memchr(line, '\n', map->text + size - line));
	     line = end + 1) {
		*end = '\0';
		add_line(map, line);
	}
	sort_by_address(map->symbols, map->count, sizeof(*map->symbols),
			by_start);
	for (size_t i = 0; i < map->count; i++) {
		struct jit_symbol *s = &map->symbols[i];

		covered = max(covered, s->start + s->size);
		s->covered = covered;
	}
}

void perf_map_load(struct perf_map *map, pid_t tid)
{
	struct perf_map_home home;
	int fd;

	if (!perf_map_find_home(&home, tid) && !thread_state(tid))
		home = (struct perf_map_home){ open("/tmp", O_PATH | O_CLOEXEC),
					       tid, geteuid() };
	fd = perf_map_open(&home);
	perf_map_read(map, fd);
	close(fd);
	close(home.tmp);
}

void perf_map_deinit(struct perf_map *map)
{
	free(map->symbols);
	free(map->text);
	*map = (struct perf_map){};
}

/* Code is replaced, and the file only grows, so the last line to match wins. */
const struct jit_symbol *perf_map_find(const struct perf_map *map, u64 address)
{
	size_t i = array_rank(map->symbols, map->count, start, address);
	const struct jit_symbol *found = NULL;

	while (i-- && map->symbols[i].covered > address) {
		const struct jit_symbol *s = &map->symbols[i];

		if (address - s->start < s->size &&
		    (!found || s->name > found->name))
			found = s;
	}
	return found;
}
