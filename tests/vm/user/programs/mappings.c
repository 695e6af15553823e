// SPDX-License-Identifier: GPL-2.0
/* Portable cases that need glibc, or change the address space. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"

#define READ_EXEC (PROT_READ | PROT_EXEC)

typedef void (*lib_outer_t)(void (*callback)(void));

/* From stacks.c */
void waits(char **args);

static FRAME void switcher(ucontext_t *context)
{
	setcontext(context);
}

CASE(set_context)
{
	volatile int passes = 0;
	ucontext_t context;

	getcontext(&context);
	if (!passes++)
		switcher(&context);
}

static FRAME void coroutine_main(void)
{
	inner();
}

CASE(coroutine)
{
	static char stack[65536];
	ucontext_t caller, callee;

	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	callee.uc_link = &caller;
	makecontext(&callee, coroutine_main, 0);
	swapcontext(&caller, &callee);
}

static lib_outer_t load(const char *path, void **handle)
{
	*handle = dlopen(path, RTLD_NOW);
	if (!*handle)
		errx(1, "%s", dlerror());
	return dlsym(*handle, "lib_outer");
}

/* Calls into each library in turn, all at one address. */
CASE(reloads)
{
	lib_outer_t first = NULL;
	void *handle;

	for (; *args; args++) {
		lib_outer_t call = load(*args, &handle);

		if (first && call != first)
			errx(1, "%s is at another address", *args);
		first = call;
		call(spot);
		dlclose(handle);
	}
}

/* Calls into each library, with all of them mapped. */
CASE(loads)
{
	void *handle;

	for (; *args; args++)
		load(*args, &handle)(spot);
}

static char *map_file(const char *path, int protection, size_t *size)
{
	int fd = open(path, O_RDONLY);
	char *base;

	*size = lseek(fd, 0, SEEK_END);
	base = mmap(NULL, *size, protection, MAP_PRIVATE, fd, 0);
	if (base == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	return base;
}

/* In these, args are a library and the file offset of its lib_outer(). */
CASE(protects)
{
	size_t size, offset = atol(args[1]);
	size_t page = offset & -getpagesize();
	char *base = map_file(args[0], PROT_READ, &size);

	for (int i = 0; i < 2; i++) {
		if (mprotect(base + page, getpagesize(), READ_EXEC))
			err(1, "mprotect");
		((lib_outer_t)(base + offset))(spot);
		mprotect(base, size, PROT_READ);
	}
}

/* The code moves on top of a second library, args[2]. */
CASE(remaps)
{
	size_t size;
	char *base = map_file(args[0], READ_EXEC, &size);
	char *target = map_file(args[2], READ_EXEC, &size);

	if (mremap(base, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, target) !=
	    target)
		err(1, "mremap");
	((lib_outer_t)(target + atol(args[1])))(spot);
}

/* Has args[0] more mappings of code, and goes on with the case "waits". */
CASE(crowds)
{
	size_t page = getpagesize(), count = atol(args[0]);
	char *base = mmap(NULL, 2 * count * page, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t i = 0; i < count; i++)
		if (mprotect(base + 2 * i * page, page, READ_EXEC))
			err(1, "mprotect");
	waits(args + 2);
}

/* Maps a file as code without touching it, closes standard output and waits. */
CASE(holds)
{
	size_t size;

	map_file(args[0], READ_EXEC, &size);
	close(STDOUT_FILENO);
	pause();
}
