// SPDX-License-Identifier: GPL-2.0
#include "maps.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "dict.h"

/* Lists the mappings that have @permission, such as 'x'. */
static bool read_mappings(struct maps *maps, const char *path, char permission)
{
	char *text = read_file(path, NULL), *line;

	if (!text)
		return false;
	for (char *rest = text; (line = strsep(&rest, "\n"));) {
		unsigned int major, minor;
		struct mapping m = {};
		char access[5];
		int name;

		if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &m.start,
			   &m.end, access, &m.offset, &major, &minor, &m.inode,
			   &name) != 7 ||
		    !strchr(access, permission))
			continue;
		m.device = makedev(major, minor);
		m.name = intern_text(line + name);
		*array_add(maps->all, maps->count) = m;
	}
	free(text);
	return true;
}

void maps_set_thread(struct maps *maps, pid_t tid)
{
	maps->pid = tid;
	snprintf(maps->root, sizeof(maps->root), "/proc/%d/root", tid);
}

bool maps_read(struct maps *maps, pid_t pid)
{
	char path[32], prefix[PATH_MAX];
	ssize_t length;

	*maps = (struct maps){};
	maps_set_thread(maps, pid);
	length = readlink(maps->root, prefix, sizeof(prefix));
	if (length > 1)
		maps->prefix = intern(prefix, length);
	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	return read_mappings(maps, path, 'x');
}

void maps_deinit(struct maps *maps)
{
	free(maps->all);
	*maps = (struct maps){};
}

void maps_insert(struct maps *maps, const struct mapping *m)
{
	size_t first = array_rank(maps->all, maps->count, end, m->start);
	size_t last = array_rank(maps->all, maps->count, start, m->end - 1);
	size_t after = maps->count - last, count = 0;
	struct mapping pieces[3];

	if (first < last && maps->all[first].start < m->start) {
		pieces[count] = maps->all[first];
		pieces[count++].end = m->start;
	}
	pieces[count++] = *m;
	if (first < last && maps->all[last - 1].end > m->end) {
		pieces[count] = maps->all[last - 1];
		pieces[count].offset += m->end - pieces[count].start;
		pieces[count++].start = m->end;
	}
	while (maps->count < first + count + after)
		(void)array_add(maps->all, maps->count);
	memmove(maps->all + first + count, maps->all + last,
		after * sizeof(*m));
	memcpy(maps->all + first, pieces, count * sizeof(*m));
	maps->count = first + count + after;
}

struct mapping *maps_find(const struct maps *maps, u64 address)
{
	size_t rank = array_rank(maps->all, maps->count, start, address);

	return rank && address < maps->all[rank - 1].end ?
		       &maps->all[rank - 1] :
		       NULL;
}

size_t undeleted_length(const char *name)
{
	const char *mark = strstr(name, DELETED);

	return mark && !mark[strlen(DELETED)] ? mark - name : strlen(name);
}

bool is_anonymous(const char *name)
{
	static const char *const prefixes[] = {
		"[vdso",     "[vsyscall]",     "[uprobes]", "[heap]",
		"[stack",    "[anon",	       "//anon",    "/memfd:",
		"/dev/zero", "/anon_hugepage", "/SYSV",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return true;
	return !*name;
}

const char *mapping_name(const struct maps *maps, const struct mapping *m)
{
	size_t length = maps->prefix ? strlen(maps->prefix) : 0;

	return length && !strncmp(m->name, maps->prefix, length) &&
			       m->name[length] == '/' ?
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

static bool links_to_other_name(const char *path, const struct mapping *m)
{
	const char *name = basename(m->name);
	size_t length = undeleted_length(name);
	char target[PATH_MAX] = "";

	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       (undeleted_length(basename(target)) != length ||
		memcmp(basename(target), name, length));
}

/*
 * On overlayfs, perf's records give the file in the layer below. That has
 * another device, and an inode number that differs only in its top bits. A file
 * on any other device can have that number too, so the name must agree as well.
 */
static bool overlays(const char *path, const struct stat *st,
		     const struct mapping *m)
{
	struct statfs fs;

	return (u32)st->st_ino == (u32)m->inode && !statfs(path, &fs) &&
	       fs.f_type == OVERLAYFS_SUPER_MAGIC &&
	       !links_to_other_name(path, m);
}

/* Returns @path if it leads to the mapped file, and else frees it. */
static char *if_mapped(char *path, const struct mapping *m)
{
	struct stat st;

	if (!stat(path, &st) && S_ISREG(st.st_mode) &&
	    ((st.st_dev == m->device && st.st_ino == m->inode) ||
	     maps_alike(path, m) || overlays(path, &st, m)))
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
		       if_mapped(xasprintf("%s%s", maps->root, mapping_name(maps, m)), m) ?:
		       if_mapped(xasprintf("/proc/%d/exe", pid), m) ?:
		       if_mapped(xasprintf("/proc/%d/map_files/%llx-%llx", pid,
					   m->start, m->end),
				 m);
}

int mapping_copy(const struct maps *maps, const struct mapping *m)
{
	char *path = xasprintf("/proc/%d/mem", maps->pid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	int copy = memfd_create("vdso", MFD_CLOEXEC);
	size_t size = m->end - m->start;
	void *bytes = xcalloc(1, size);

	if (pread(memory, bytes, size, m->start) != size ||
	    write(copy, bytes, size) != size) {
		close(copy);
		copy = -1;
	}
	free(bytes);
	free(path);
	close(memory);
	return copy;
}

static bool open_vdso(const struct maps *maps, const struct mapping *m,
		      struct elf_file *file)
{
	int copy = mapping_copy(maps, m);
	bool found = copy < 0 ? elf_file_fail(file, "cannot be read") :
				elf_file_open(file, fd_path(copy));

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
		found = open_vdso(maps, m, file);
	else
		found = elf_file_fail(
			file, "process %d's file is out of reach; try as root",
			maps->pid);
	free(path);
	if (found)
		elf_file_set_home(file, maps->root, mapping_name(maps, m));
	return found;
}
