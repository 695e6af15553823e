// SPDX-License-Identifier: GPL-2.0
/*
 * damage LIBRARY ENTRY CFI_OFFSET CFI_SIZE COUNT
 *
 * Makes COUNT copies of LIBRARY in the current folder, each damaged in its own
 * way. Maps each as code, and has it call back to a tracepoint from the function
 * at file offset ENTRY. Then prints "ready", and keeps them all until killed.
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_SIZE (1 << 20)

static unsigned char original[MAX_SIZE], copy[MAX_SIZE];

static void callback(void)
{
	getpriority(PRIO_PROCESS, 0);
}

static void scribble(size_t start, size_t size, int count)
{
	while (count--)
		copy[start + random() % size] = random() % 4 ? random() : 0xff;
}

/* The code stays whole, so that it can be run. */
static void damage(int number, size_t size, size_t cfi, size_t cfi_size)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)original;

	memcpy(copy, original, size);
	scribble(cfi, cfi_size, 1 << number % 6);
	if (number % 5 == 1)
		scribble(0,
			 header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr),
			 8);
	if (number % 5 == 2)
		scribble(header->e_shoff, size - header->e_shoff, 200);
}

static char *map_copy(int number, size_t size)
{
	char name[32], *code;
	int fd;

	snprintf(name, sizeof(name), "damaged-%d", number);
	fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0755);
	if (fd < 0 || write(fd, copy, size) != (ssize_t)size)
		err(1, "%s", name);
	code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (code == MAP_FAILED)
		err(1, "mmap");
	close(fd);
	return code;
}

int main(int argc, char **argv)
{
	ssize_t size;

	if (argc != 6)
		errx(2, "usage: LIBRARY ENTRY CFI_OFFSET CFI_SIZE COUNT");
	size = read(open(argv[1], O_RDONLY), original, sizeof(original));
	if (size <= 0)
		err(1, "%s", argv[1]);

	for (int i = 0; i < atoi(argv[5]); i++) {
		void (*entry)(void (*callback)(void));

		damage(i, size, atoi(argv[3]), atoi(argv[4]));
		entry = (void *)(map_copy(i, size) + atoi(argv[2]));
		entry(callback);
	}
	puts("ready");
	fflush(stdout);
	return pause();
}
