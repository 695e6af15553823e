// SPDX-License-Identifier: GPL-2.0
/* The mapped files of a process, and their tables. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "bench.h"
#include "core/source/elf.h"

struct space space;

struct source {
	int fd;
	u64 start;
};

static bool read_source(void *ctx, u64 offset, void *buffer, size_t size)
{
	const struct source *source = ctx;

	return pread(source->fd, buffer, size, source->start + offset) == size;
}

static struct dwu_table *compile(struct source source, u64 size)
{
	const struct dwu_elf elf = { .abi = &dwu_abi_x86,
				     .size = size,
				     .read = read_source,
				     .ctx = &source };
	struct dwu_table *table;

	return dwu_elf_compile(&elf, &table) ? NULL : table;
}

struct dwu_table *compile_path(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct dwu_table *table;

	if (fd < 0)
		err(1, "%s", path);
	table = compile((struct source){ fd }, lseek(fd, 0, SEEK_END));
	close(fd);
	return table;
}

static int open_proc(pid_t pid, const char *name)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

/* A file's mappings come together, and the first is at offset 0. */
static void add_mapping(const char *line, int memory)
{
	struct file *file = space.files + space.nr_files - 1;
	unsigned long start, end, offset;
	char mode[5], path[PATH_MAX];

	if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %4095s", &start, &end, mode,
		   &offset, path) != 5)
		return;
	if (!strcmp(path, "[stack]"))
		space.stack_end = end;
	if (*path != '/' && strcmp(path, "[vdso]"))
		return;

	if (!offset) {
		if (++space.nr_files > MAX_FILES)
			errx(1, "more than %d files", MAX_FILES);
		*++file = (struct file){ .start = start, .end = start };
	}
	if (!space.nr_files || start != file->end || mode[1] == 'w')
		return;
	file->end = end;
	if (mode[2] != 'x')
		return;

	file->text_start = start;
	file->text_end = end;
	file->bias = start - offset;
	if (*path == '/')
		file->table = compile_path(path);
	else
		file->table =
			compile((struct source){ memory, start }, end - start);
}

void space_read(pid_t pid)
{
	FILE *maps = fdopen(open_proc(pid, "maps"), "r");
	int memory = open_proc(pid, "mem");
	char line[PATH_MAX + 128];

	while (fgets(line, sizeof(line), maps))
		add_mapping(line, memory);
	for (unsigned int i = 0; i < space.nr_files; i++) {
		struct file *file = &space.files[i];
		size_t size = file->end - file->start;

		file->bytes = calloc(size, 1);
		if (pread(memory, file->bytes, size, file->start) < 0)
			file->end = file->start;
	}
	fclose(maps);
	close(memory);
}

const struct file *file_at(unsigned long addr)
{
	static const struct file *last = space.files;
	unsigned int low = 0, high = space.nr_files;

	while (addr < last->start || addr >= last->end) {
		unsigned int middle = (low + high) / 2;

		if (low == high)
			return NULL;
		last = &space.files[middle];
		if (addr < last->start)
			high = middle;
		else
			low = middle + 1;
	}
	return last;
}

bool read_memory(const struct sample *sample, unsigned long addr,
		 unsigned int size, unsigned long *value)
{
	unsigned long offset = addr - sample->regs[REG_SP];
	const struct file *file;
	const u8 *from;

	if (offset <= sample->size - size) {
		from = sample->stack + offset;
	} else {
		file = file_at(addr);
		if (!file || size > file->end - addr)
			return false;
		from = file->bytes + (addr - file->start);
	}

	*value = 0;
	if (likely(size == sizeof(*value)))
		memcpy(value, from, sizeof(*value));
	else
		memcpy(value, from, size);
	return true;
}
