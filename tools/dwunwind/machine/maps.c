// SPDX-License-Identifier: GPL-2.0
#include "maps.h"

bool maps_read(struct maps *maps, pid_t pid)
{
	char path[32], *rest, *line;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	*maps = (struct maps){ .text = read_file(path, NULL) };
	for (rest = maps->text; (line = strsep(&rest, "\n"));) {
		struct mapping m;
		char access[5];
		int name;

		if (sscanf(line, "%llx-%llx %4s %llx %*s %llu %n", &m.start,
			   &m.end, access, &m.offset, &m.inode, &name) != 5 ||
		    !strchr(access, 'x'))
			continue;
		m.name = line + name;
		*array_add(maps->all, maps->count) = m;
	}
	return maps->text;
}

void maps_deinit(struct maps *maps)
{
	free(maps->all);
	free(maps->text);
	*maps = (struct maps){};
}
