// SPDX-License-Identifier: GPL-2.0
#include "perfmap.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/stack/targets.h"

/* Anyone can put a file of that name in /tmp, so it must be the owner's. */
static FILE *open_map(pid_t tid)
{
	char *path = xasprintf("/proc/%d/root/tmp/perf-%d.map", tid,
			       (int)thread_number(tid, "\nNStgid:"));
	int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	FILE *file = NULL;
	struct stat st;

	free(path);
	path = xasprintf("/proc/self/fd/%d", fd);
	if (!fstat(fd, &st) && S_ISREG(st.st_mode) &&
	    (!st.st_uid || st.st_uid == thread_number(tid, "\nUid:")))
		file = fopen(path, "re");
	free(path);
	close(fd);
	return file;
}

void perf_map_read(struct perf_map *map, pid_t tid)
{
	FILE *file = open_map(tid);
	char *line = NULL;
	ssize_t length;
	size_t room;

	while (file && (length = getline(&line, &room, file)) > 0) {
		struct jit_symbol symbol;
		int name;

		/* A last line with no end is still being written. */
		if (line[length - 1] != '\n' ||
		    sscanf(line, "%llx %llx %n", &symbol.start, &symbol.size,
			   &name) != 2)
			continue;
		symbol.name = intern(line + name, strcspn(line + name, "\r\n"));
		*array_add(map->symbols, map->count) = symbol;
	}
	free(line);
	if (file)
		fclose(file);
}

/* Code is replaced, and the file only grows, so the last line to match wins. */
const struct jit_symbol *perf_map_find(struct perf_map *map, u64 address)
{
	const struct jit_symbol **found =
		dict_find(&map->found, &address, sizeof(address));

	if (found)
		return *found;
	found = dict_add(&map->found, &address, sizeof(address),
			 sizeof(*found));
	for (size_t i = map->count; i-- && !*found;)
		if (address - map->symbols[i].start < map->symbols[i].size)
			*found = &map->symbols[i];
	return *found;
}
