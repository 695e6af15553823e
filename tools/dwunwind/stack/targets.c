// SPDX-License-Identifier: GPL-2.0
#include "targets.h"

#include <dirent.h>
#include <errno.h>

#include "dict.h"

static char *read_thread_file(pid_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return read_file(path, NULL);
}

/* "stat" has the same, but a read of it waits for an exec that is stuck. */
static bool scan_status(pid_t tid, const char *key, const char *format,
			void *value)
{
	char *text = read_thread_file(tid, "status");
	const char *line = text ? strstr(text, key) : NULL;
	bool found = line && sscanf(line + strlen(key), format, value) == 1;

	if (text || errno == ENOENT)
		errno = ESRCH;
	free(text);
	return found;
}

char thread_state(pid_t tid)
{
	char state;

	return scan_status(tid, "\nState:", " %c", &state) ? state : 0;
}

static char *thread_name(pid_t tid)
{
	char *name = read_thread_file(tid, "comm") ?: xstrdup("");
	char *newline = strrchr(name, '\n');

	if (newline)
		*newline = '\0';
	return name;
}

/* Returns the next entry that is a number, or 0. */
static pid_t next_id(DIR *dir)
{
	struct dirent *entry;

	while ((entry = readdir(dir)))
		if (atoi(entry->d_name) > 0)
			return atoi(entry->d_name);
	return 0;
}

static bool add_process(struct targets *targets, pid_t pid)
{
	struct target target = { pid };
	char path[32];
	pid_t tid;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return false;
	while ((tid = next_id(dir))) {
		char state = thread_state(tid);

		if (state && (state == 'D' || !targets->blocked))
			*array_add(target.threads, target.nr_threads) =
				(struct thread){ tid, state, thread_name(tid) };
	}
	closedir(dir);
	if (target.nr_threads) {
		target.name = thread_name(pid);
		*array_add(targets->all, targets->count) = target;
	}
	return true;
}

bool targets_add(struct targets *targets, pid_t tid)
{
	static struct dict added;
	pid_t pid;

	if (!scan_status(tid, "\nTgid:", "%d", &pid))
		return false;
	if (dict_find(&added, &pid, sizeof(pid)))
		return true;
	dict_add(&added, &pid, sizeof(pid), 0);
	return add_process(targets, pid);
}

void targets_add_all(struct targets *targets)
{
	DIR *dir = opendir("/proc");
	pid_t pid;

	if (!dir)
		die("/proc: %m");
	while ((pid = next_id(dir)))
		add_process(targets, pid);
	closedir(dir);
}
