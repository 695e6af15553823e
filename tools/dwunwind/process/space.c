// SPDX-License-Identifier: GPL-2.0
#include "space.h"

#include <sys/uio.h>
#include <unistd.h>

#include "dict.h"

/* A block lies within one page, so it can be read whole or not at all. */
#define BLOCK_SIZE 1024
#define NR_BLOCKS 61

/* Memory of the one task that is being looked at, valid while @epoch is. */
static struct block {
	u64 epoch;
	unsigned long address;
	u8 bytes[BLOCK_SIZE];
} blocks[NR_BLOCKS];

static u64 epoch = 1;

/* Stands in for that memory likewise. */
static struct stack_copy copy;

static bool read_copy(unsigned long address, void *to, size_t size)
{
	unsigned long page = address & -getpagesize();
	u64 first = max(page, copy.start) - copy.start;
	u64 end = min(page + getpagesize() - copy.start, copy.size);

	if (address - copy.start >= copy.size ||
	    size > copy.size - (address - copy.start))
		return false;
	/* A page that was not resident is one that the thread was not using. */
	if (!copy.bytes[first] &&
	    !memcmp(copy.bytes + first, copy.bytes + first + 1,
		    end - first - 1))
		return false;
	memcpy(to, copy.bytes + (address - copy.start), size);
	return true;
}

/* Unlike /proc/PID/mem, this drops the task's mmap_lock to wait for a page. */
static bool read_task(const struct space *space, unsigned long address,
		      void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };

	if (space->guard && !space->guard->may_read(address))
		return false;
	return process_vm_readv(space->tid, &local, 1, &remote, 1, 0) == size;
}

bool space_read(struct space *space, unsigned long address, unsigned int size,
		unsigned long *value)
{
	struct block *block = &blocks[address / BLOCK_SIZE % NR_BLOCKS];
	unsigned long within = address % BLOCK_SIZE;

	*value = 0;
	if (read_copy(address, value, size))
		return true;
	if (within + size > BLOCK_SIZE)
		return read_task(space, address, value, size);
	if (block->epoch != epoch || block->address != address - within) {
		block->epoch = 0;
		block->address = address - within;
		if (!read_task(space, block->address, block->bytes, BLOCK_SIZE))
			return false;
		block->epoch = epoch;
	}
	memcpy(value, block->bytes + within, size);
	return true;
}

void space_forget_memory(void)
{
	epoch++;
	copy.size = 0;
}

void space_use_copy(struct stack_copy stack)
{
	space_forget_memory();
	copy = stack;
}

static const struct code_file *get_code(const struct space *space,
					const struct mapping *m, bool may_open)
{
	static struct dict files;
	const char *name = *m->name ? m->name : "[anonymous]";
	/* The name may gain this at any time, and it is still the same file. */
	const char *end = strstr(name, DELETED) ?: strchr(name, '\0');
	const u64 key[] = { m->device, m->inode, may_open,
			    (uintptr_t)intern(name, end - name) };
	struct code_file *code = dict_find(&files, key, sizeof(key));

	if (code)
		return code;
	code = dict_add(&files, key, sizeof(key), sizeof(*code));
	name = *m->name ? mapping_name(&space->process->maps, m) : name;
	code->name = intern(name, strlen(name));
	code->inode = m->inode;
	code->image = may_open ? process_image(space->process, m) : NULL;
	if (code->image)
		code->tables = xcalloc(1, sizeof(*code->tables));
	else if (may_open && m->inode)
		complain(
			"%s: cannot be read as an ELF file, so counts as having no CFI",
			name);
	return code;
}

bool space_site(struct space *space, unsigned long address, struct site *site)
{
	const struct maps *maps = space->process ? &space->process->maps : NULL;
	const struct mapping *m = maps ? maps_find(maps, address) : NULL;
	const struct code_file **file;
	bool may_open;

	if (!m)
		return false;
	/* An open file can block too, as it is read on demand. */
	may_open = !space->guard || space->guard->may_open(m);
	file = &space->files[m - maps->all];
	if (!*file)
		*file = get_code(space, m, may_open);
	site->file = *file;
	site->offset = (*file)->image ? address - m->start + m->offset :
					address;
	return true;
}

void space_open_files(struct space *space)
{
	struct site site;

	for (size_t i = 0; space->process && i < space->process->maps.count;
	     i++)
		if (space_site(space, space->process->maps.all[i].start,
			       &site) &&
		    site.file->image)
			whole_table(site.file->tables, site.file->image,
				    site.file->name);
}

void space_deinit(struct space *space)
{
	process_close(space->process);
	free(space->files);
	space->process = NULL;
	space->files = NULL;
}

bool space_map(struct space *space)
{
	space_deinit(space);
	space->salt = ++epoch * get_random_u64();
	space->process = process_open(space->tid);
	if (!space->process)
		return false;
	space->files =
		xcalloc(space->process->maps.count, sizeof(*space->files));
	return true;
}
