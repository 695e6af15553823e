// SPDX-License-Identifier: GPL-2.0
#include "held.h"

#include <fcntl.h>
#include <unistd.h>

#define VDSO "[vdso]"

void hold_root(struct maps *maps)
{
	static struct dict roots;
	struct statx id;
	char path[32];
	int fd, *held;

	snprintf(path, sizeof(path), "/proc/%d/root", maps->pid);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return;
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		  STATX_INO | STATX_MNT_ID, &id))
		id = (struct statx){ .stx_ino = fd };
	held = dict_get(&roots, (u64[]){ id.stx_mnt_id, id.stx_ino },
			2 * sizeof(u64), sizeof(*held));
	if (*held)
		close(fd);
	else
		*held = fd;
	strcpy(maps->root, fd_path(*held));
}

/* Every process of our word size has the same, and this one cannot exit. */
static int copy_vdso(void)
{
	struct maps own;
	int fd = -1;

	maps_read(&own, getpid());
	for (size_t i = 0; i < own.count; i++)
		if (!strcmp(own.all[i].name, VDSO))
			fd = mapping_copy(&own, &own.all[i]);
	maps_deinit(&own);
	return fd;
}

static int open_mapped(const struct maps *maps, const struct mapping *m)
{
	char *path;
	int fd;

	if (!strcmp(m->name, VDSO))
		return m->start > U32_MAX ? copy_vdso() : -1;
	path = mapping_path(maps, m);
	fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) :
		    -1;
	free(path);
	return fd;
}

static bool is_generated(const struct mapping *m, int fd)
{
	char magic[SELFMAG];

	if (fd < 0)
		return is_anonymous(m->name) && !starts_with(m->name, "[v");
	return pread(fd, magic, SELFMAG, 0) != SELFMAG ||
	       memcmp(magic, ELFMAG, SELFMAG);
}

/* cp and some linkers write over a file, and do not replace it. */
static bool has_changed(const struct held_file *file)
{
	struct stat now;

	return fstat(file->fd, &now) || now.st_size != file->status.st_size ||
	       memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim));
}

struct held_file *hold_file(struct profile *profile, const struct maps *maps,
			    const struct mapping *m)
{
	static struct held_file generated;
	static struct dict files;
	const char *seen = mapping_name(maps, m),
		   *name = intern(seen, undeleted_length(seen));
	const u64 key[] = { m->device, m->inode, (uintptr_t)name,
			    !m->inode && m->start > U32_MAX };
	struct held_file **known = dict_find(&files, key, sizeof(key)),
			 *file = known ? *known : NULL;
	int fd;

	if (file && file->fd >= 0 && !has_changed(file))
		return file;
	fd = open_mapped(maps, m);
	if (is_generated(m, fd)) {
		close(fd);
		return &generated;
	}
	if (fd < 0 && file && file->fd < 0)
		return file;
	file = xcalloc(1, sizeof(*file));
	file->object = profile_object(profile, name, file, CODE_NATIVE);
	file->fd = fd;
	fstat(fd, &file->status);
	strcpy(file->root, maps->root);
	known = dict_get(&files, key, sizeof(key), sizeof(*known));
	*known = file;
	return file;
}

struct image *held_image(struct profile_object *object)
{
	const struct held_file *held = object->owner;
	struct elf_file file;

	if (held->fd < 0) {
		object->advice =
			geteuid() ?
				"the file is out of reach; try as root" :
				"the file was gone before it could be opened";
	} else if (has_changed(held)) {
		object->advice = "the file was written over during the profile";
	} else if (!elf_file_open(&file, fd_path(held->fd))) {
		object->advice = intern(file.error, strcspn(file.error, ";"));
	} else {
		elf_file_set_home(&file, held->root, object->name);
		object->build_id = intern_text(file.build_id.hex);
		return image_new(&file);
	}
	return NULL;
}
