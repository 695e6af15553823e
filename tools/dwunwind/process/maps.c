// SPDX-License-Identifier: GPL-2.0
#include "maps.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Lists the mappings that have @permission, such as 'x'. */
static bool read_mappings(struct maps *maps, const char *path, char permission)
{
	char *rest, *line;

	maps->text = read_file(path, NULL);
	for (rest = maps->text; (line = strsep(&rest, "\n"));) {
		unsigned int major, minor;
		struct mapping m;
		char access[5];
		int name;

		if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &m.start,
			   &m.end, access, &m.offset, &major, &minor, &m.inode,
			   &name) != 7 ||
		    !strchr(access, permission))
			continue;
		m.device = makedev(major, minor);
		m.name = line + name;
		*array_add(maps->all, maps->count) = m;
	}
	return maps->text;
}

bool maps_read(struct maps *maps, pid_t pid)
{
	char path[32], root[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	length = readlink(path, root, sizeof(root));
	*maps = (struct maps){
		.pid = pid,
		.root = must(strndup(root, length > 1 ? length : 0)),
	};
	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	return read_mappings(maps, path, 'x');
}

void maps_deinit(struct maps *maps)
{
	free(maps->all);
	free(maps->root);
	free(maps->text);
	*maps = (struct maps){};
}

const struct mapping *maps_find(const struct maps *maps, u64 address)
{
	size_t rank = array_rank(maps->all, maps->count, start, address);

	return rank && address < maps->all[rank - 1].end ?
		       &maps->all[rank - 1] :
		       NULL;
}

const char *mapping_name(const struct maps *maps, const struct mapping *m)
{
	size_t length = strlen(maps->root);

	return !strncmp(m->name, maps->root, length) && m->name[length] == '/' ?
		       m->name + length :
		       m->name;
}

/*
 * On overlayfs and btrfs, stat() and the maps give different numbers for one
 * file. Mapping the file here shows what the maps would say of it.
 */
static bool maps_alike(const char *path, const struct mapping *wanted)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
	const struct mapping *m;
	struct maps own = {};
	bool same;

	close(fd);
	if (page == MAP_FAILED)
		return false;
	read_mappings(&own, "/proc/self/maps", 'r');
	m = maps_find(&own, (uintptr_t)page);
	same = m && m->device == wanted->device && m->inode == wanted->inode;
	maps_deinit(&own);
	munmap(page, 1);
	return same;
}

/* Returns @path if it leads to the mapped file, and else frees it. */
static char *if_mapped(char *path, const struct mapping *m)
{
	struct stat st;

	if (!stat(path, &st) && S_ISREG(st.st_mode) &&
	    ((st.st_dev == m->device && st.st_ino == m->inode) ||
	     maps_alike(path, m)))
		return path;
	free(path);
	return NULL;
}

char *mapping_path(const struct maps *maps, const struct mapping *m)
{
	pid_t pid = maps->pid;

	if (*m->name != '/')
		return NULL;
	/* Only the last of these needs more than the right to read the maps. */
	return if_mapped(xstrdup(m->name), m) ?:
		       if_mapped(xasprintf("/proc/%d/root%s", pid, mapping_name(maps, m)), m) ?:
		       if_mapped(xasprintf("/proc/%d/exe", pid), m) ?:
		       if_mapped(xasprintf("/proc/%d/map_files/%llx-%llx", pid,
					   m->start, m->end),
				 m);
}

static bool open_vdso(pid_t pid, const struct mapping *m, struct elf_file *file)
{
	char *path = xasprintf("/proc/%d/mem", pid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	int copy = memfd_create("vdso", MFD_CLOEXEC);
	size_t size = m->end - m->start;
	void *bytes = xcalloc(1, size);
	bool found;

	free(path);
	path = xasprintf("/proc/self/fd/%d", copy);
	if (pread(memory, bytes, size, m->start) == size &&
	    write(copy, bytes, size) == size)
		found = elf_file_open(file, path);
	else
		found = elf_file_fail(file, "cannot be read: %m");
	free(bytes);
	free(path);
	close(memory);
	close(copy);
	return found;
}

bool mapping_open(const struct maps *maps, const struct mapping *m,
		  struct elf_file *file)
{
	char *path = mapping_path(maps, m);
	bool found;

	*file = (struct elf_file){};
	if (path)
		found = elf_file_open(file, path);
	else if (!strcmp(m->name, "[vdso]"))
		found = open_vdso(maps->pid, m, file);
	else
		found = elf_file_fail(
			file, "process %d's file is out of reach; try as root",
			maps->pid);
	free(path);
	if (found)
		elf_file_set_home(file, maps->pid, mapping_name(maps, m));
	return found;
}
