// SPDX-License-Identifier: GPL-2.0
#include "thread.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

/* Its number among the fields, from 1 */
#define STAT_START_TIME 22

static char *read_thread_file(pid_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return read_file(path, NULL);
}

/* "stat" has the same, but a read of it waits for an exec that is stuck. */
char *thread_status(pid_t tid, const char *key)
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
	char *line = thread_status(tid, "\nState:\t");
	char state = line ? *line : 0;

	free(line);
	return state;
}

s64 thread_number(pid_t tid, const char *key)
{
	char *line = thread_status(tid, key);
	s64 number = line ? atoll(strrchr(line, '\t') ?: line) : -1;

	free(line);
	return number;
}

time_t thread_birth(pid_t tid)
{
	char *text = read_thread_file(tid, "stat");
	const char *field = text ? strrchr(text, ')') : NULL;
	u64 boot = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME);
	time_t birth = 0;

	for (int i = 2; field && i < STAT_START_TIME; i++)
		field = strchr(field + 1, ' ');
	if (field)
		birth = boot / NS_PER_S + atoll(field) / sysconf(_SC_CLK_TCK);
	free(text);
	return birth;
}

char *thread_name(pid_t tid)
{
	char *name = read_thread_file(tid, "comm") ?: xstrdup("");
	char *newline = strrchr(name, '\n');

	if (newline)
		*newline = '\0';
	return name;
}

pid_t *list_ids(pid_t pid)
{
	struct dirent *entry;
	pid_t *ids = NULL;
	size_t count = 0;
	char path[32];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(pid ? path : "/proc");
	if (!dir)
		return NULL;
	while ((entry = readdir(dir)))
		if (atoi(entry->d_name) > 0)
			*array_add(ids, count) = atoi(entry->d_name);
	closedir(dir);
	*array_add(ids, count) = 0;
	return ids;
}

void insist_on_own_proc(void)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    atoi(self) != getpid())
		die("/proc is not mounted for this PID namespace");
}
