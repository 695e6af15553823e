// SPDX-License-Identifier: GPL-2.0
#include "process.h"

static void index_mapping(struct process *process, const struct mapping *m)
{
	const char *name = mapping_name(&process->maps, m);
	size_t length = undeleted_length(name);
	const struct mapping **known =
		dict_find(&process->by_name, name, length);

	if (!known) {
		known = dict_add(&process->by_name, name, length, sizeof(m));
		*known = m;
	} else if (*known && (*known)->inode != m->inode) {
		*known = NULL;
	}
}

struct process *process_open(pid_t pid)
{
	struct process *process = xcalloc(1, sizeof(*process));

	if (!maps_read(&process->maps, pid)) {
		process_close(process);
		return NULL;
	}
	for (size_t i = 0; i < process->maps.count; i++)
		index_mapping(process, &process->maps.all[i]);
	return process;
}

void process_close(struct process *process)
{
	if (!process)
		return;
	maps_deinit(&process->maps);
	dict_clear(&process->by_name);
	free(process);
}

const struct mapping *process_mapping_named(const struct process *process,
					    const char *name)
{
	const struct mapping **m =
		dict_find(&process->by_name, name, undeleted_length(name));

	return m ? *m : NULL;
}

struct image *process_image(const struct process *process,
			    const struct mapping *m)
{
	static struct dict images;
	/*
	 * Two subvolumes of btrfs can share a device and an inode number, so
	 * the name counts too. 32-bit tasks have a vDSO of their own.
	 */
	const u64 key[] = { m->device, m->inode, (uintptr_t)m->name,
			    !m->inode && m->start <= U32_MAX };
	struct image **image = dict_find(&images, key, sizeof(key));
	struct elf_file file;

	if (image)
		return *image;
	image = dict_add(&images, key, sizeof(key), sizeof(*image));
	if (mapping_open(&process->maps, m, &file))
		*image = image_new(&file);
	return *image;
}
