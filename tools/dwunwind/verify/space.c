// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/source/elf.h"
#include "machine.h"

/* A block lies within one page, so it can be read whole or not at all. */
#define BLOCK_SIZE 1024
#define NR_BLOCKS 61

/* Memory of the one task that is being looked at, valid for one stop. */
static struct block {
	u64 stop;
	unsigned long address;
	u8 bytes[BLOCK_SIZE];
} blocks[NR_BLOCKS];

static u64 stop, generation = 1;
static struct code_file **files;
static size_t nr_files;

static bool read_task(pid_t tid, unsigned long address, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };

	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == size;
}

bool space_read(struct space *space, unsigned long address, unsigned int size,
		unsigned long *value)
{
	struct block *block = &blocks[address / BLOCK_SIZE % NR_BLOCKS];
	unsigned long within = address % BLOCK_SIZE;

	*value = 0;
	if (within + size > BLOCK_SIZE)
		return read_task(space->tid, address, value, size);
	if (block->stop != stop || block->address != address - within) {
		block->stop = 0;
		block->address = address - within;
		if (!read_task(space->tid, block->address, block->bytes,
			       BLOCK_SIZE))
			return false;
		block->stop = stop;
	}
	memcpy(value, block->bytes + within, size);
	return true;
}

/* Frees @path. The name may by now be another file's. */
static bool open_mapped(struct elf_file *file, char *path, u64 inode)
{
	struct stat st;
	bool found = (!inode || (!stat(path, &st) && st.st_ino == inode)) &&
		     elf_file_open(file, path);

	free(path);
	return found;
}

static bool open_vdso(struct elf_file *file, pid_t tid, const struct mapping *m)
{
	size_t size = m->end - m->start;
	int fd = memfd_create("vdso", MFD_CLOEXEC);
	void *bytes = xcalloc(1, size);
	bool found = read_task(tid, m->start, bytes, size) &&
		     write(fd, bytes, size) == size &&
		     open_mapped(file, xasprintf("/proc/self/fd/%d", fd), 0);

	free(bytes);
	close(fd);
	return found;
}

static bool open_code(struct elf_file *file, pid_t tid, const struct mapping *m)
{
	if (!strcmp(m->name, "[vdso]"))
		return open_vdso(file, tid, m);
	if (*m->name != '/')
		return false;
	/* overlayfs can show one inode number here and another in the maps. */
	return open_mapped(file, xstrdup(m->name), m->inode) ||
	       open_mapped(file, xasprintf("/proc/%d/exe", tid), m->inode) ||
	       open_mapped(file,
			   xasprintf("/proc/%d/map_files/%llx-%llx", tid,
				     m->start, m->end),
			   0) ||
	       open_mapped(file, xasprintf("/proc/%d/root%s", tid, m->name), 0);
}

/* Gives @code the very table that the module would make. */
static void load_code(struct code_file *code, pid_t tid,
		      const struct mapping *m)
{
	struct elf_file file;
	struct dwu_elf elf = { machine_abi, .read = elf_file_read,
			       .ctx = &file };
	enum dwu_error error;

	if (!open_code(&file, tid, m)) {
		if (m->inode)
			complain(
				"%s: cannot be read as an ELF file, so counts as having no CFI",
				m->name);
		return;
	}
	elf.size = file.size;
	error = dwu_elf_compile(&elf, &code->table);
	if (error)
		code->table = NULL;
	if (error ? error != DWU_ERR_NO_CFI : code->table->nr_dropped)
		complain(
			"%s: its CFI is damaged (%s); run 'dwunwind check' on it",
			m->name,
			dwu_error_name(error ?: code->table->first_error));
	code->image = image_new(&file);
}

static const struct code_file *get_code(pid_t tid, const struct mapping *m)
{
	const char *name = *m->name ? m->name : "[anonymous]";
	struct code_file *code;

	/* A name may since have gained " (deleted)". */
	for (size_t i = 0; i < nr_files; i++)
		if (files[i]->inode == m->inode &&
		    !strncmp(files[i]->name, name, strlen(files[i]->name)))
			return files[i];
	code = xcalloc(1, sizeof(*code));
	code->name = xstrdup(name);
	code->inode = m->inode;
	load_code(code, tid, m);
	*array_add(files, nr_files) = code;
	return code;
}

void spaces_remapped(void)
{
	generation++;
}

void space_deinit(struct space *space)
{
	maps_deinit(&space->maps);
	free(space->files);
}

void space_refresh(struct space *space)
{
	stop++;
	if (space->generation == generation)
		return;
	space_deinit(space);
	maps_read(&space->maps, space->tid);
	space->files = xcalloc(space->maps.count, sizeof(*space->files));
	space->generation = generation;
	space->salt = stop * get_random_u64();
	/* Now, as a program may delete a library once it has mapped it. */
	for (size_t i = 0; i < space->maps.count; i++)
		space->files[i] = get_code(space->tid, &space->maps.all[i]);
}

bool space_site(struct space *space, unsigned long address, struct site *site)
{
	for (size_t i = 0; i < space->maps.count; i++) {
		const struct mapping *m = &space->maps.all[i];

		if (address < m->start || address >= m->end)
			continue;
		site->file = space->files[i];
		site->offset = site->file->image ?
				       address - m->start + m->offset :
				       address;
		return true;
	}
	return false;
}
