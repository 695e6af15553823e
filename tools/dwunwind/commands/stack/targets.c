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
static char *status_line(pid_t tid, const char *key)
{
	char *text = read_thread_file(tid, "status");
	char *line = text ? strstr(text, key) : NULL;

	if (line)
		line = must(strndup(line + strlen(key),
				    strcspn(line + strlen(key), "\n")));
	if (text || errno == ENOENT)
		errno = ESRCH;
	free(text);
	return line;
}

char thread_state(pid_t tid)
{
	char *line = status_line(tid, "\nState:\t");
	char state = line ? *line : 0;

	free(line);
	return state;
}

s64 thread_number(pid_t tid, const char *key)
{
	char *line = status_line(tid, key);
	s64 number = line ? atoll(strrchr(line, '\t') ?: line) : -1;

	free(line);
	return number;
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
	pid_t pid = thread_number(tid, "\nTgid:");

	if (pid < 0)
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
