// SPDX-License-Identifier: GPL-2.0
/* The cases of x86_64.S that need some C around them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"

void ends_in_call(void);
void starts_with_trap(void);
void frame_pointer_only(void (*callback)(void));
extern const char frame_pointer_only_end[];

static FRAME void skip_trap(int sig, siginfo_t *info, void *context)
{
	spot();
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

/* Twice, so that each lookup meets what the other left in the cache. */
CASE(first_instruction)
{
	struct sigaction action = {
		.sa_sigaction = skip_trap,
		.sa_flags = SA_SIGINFO,
	};

	sigaction(SIGILL, &action, NULL);
	for (int i = 0; i < 2; i++) {
		ends_in_call();
		starts_with_trap();
	}
}

CASE(frame_pointer)
{
	frame_pointer_only(inner);
}

static void *generate_code(void *at)
{
	const char *code = (const char *)frame_pointer_only;

	if (mmap((void *)((uintptr_t)at & -4096), 8192, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
		 0) == MAP_FAILED)
		err(1, "mmap");
	memcpy(at, code, frame_pointer_only_end - code);
	if (mprotect((void *)((uintptr_t)at & -4096), 8192,
		     PROT_READ | PROT_EXEC))
		err(1, "mprotect");
	return at;
}

CASE(jit)
{
	typeof(&frame_pointer_only) code = generate_code((void *)0x200000000);

	code(inner);
}

/* Generated code takes the place of a library's, whose rules must go. */
CASE(jit_over_library)
{
	void *handle = dlopen(args[0], RTLD_NOW);
	typeof(&frame_pointer_only) code;

	if (!handle)
		errx(1, "%s", dlerror());
	code = dlsym(handle, "lib_outer");
	code(spot);
	dlclose(handle);
	code = generate_code(code);
	code(inner);
}
