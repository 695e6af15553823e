// SPDX-License-Identifier: GPL-2.0
/*
 * Cases that spin for a while in code with no CFI, to be sampled by the clock.
 * This file is built without unwind tables.
 */
#define _GNU_SOURCE
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "case.h"

#define PAGE 4096
#define SPIN for (volatile int i = 0; i < 200000; i++)
#define ROUNDS 150
#define MOVED __attribute__((section("moved"), noipa))
#define ALONE __attribute__((section("alone"), aligned(PAGE), noipa))

/* clang-format off */
#define ASSEMBLY(name, prologue, epilogue)				\
	void name(void);						\
	asm(".text; .type " #name ", @function\n" #name ":" prologue	\
	    "; mov $400000, %ecx; 1: mov %rcx, (%rsp); dec %ecx; jnz 1b;" \
	    epilogue "; ret; .size " #name ", . - " #name)

ASSEMBLY(spin_in_big_frame, "sub $0x400, %rsp", "add $0x400, %rsp");
/* As OpenBLAS, libjpeg-turbo and x264 realign the stack. */
ASSEMBLY(spin_with_sp_in_rbx,
	 "push %rbx; mov %rsp, %rbx; sub $0x8080, %rsp; and $-4096, %rsp",
	 "mov %rbx, %rsp; pop %rbx");
ASSEMBLY(spin_with_sp_at_rbp,
	 "push %rbp; mov %rsp, %rax; sub $4, %rsp; and $-32, %rsp;"
	 "mov %rax, (%rsp); mov %rsp, %rbp; lea -64(%rbp), %rsp",
	 "mov %rbp, %rsp; pop %rsp; pop %rbp");
ASSEMBLY(spin_with_sp_in_slot,
	 "push %r12; mov %rsp, %rax; and $-64, %rsp; sub $0x140, %rsp;"
	 "mov %rax, 0x120(%rsp)",
	 "mov 0x120(%rsp), %rsp; pop %r12");
/* clang-format on */

static void (*volatile nothing)(void);

FRAME static void spin(void)
{
	SPIN;
}

FRAME static int through(void (*leaf)(void), int at)
{
	volatile char pad[200];

	pad[at] = 0;
	leaf();
	return pad[0];
}

/* Its frame pointer is there for a callee to follow by mistake. */
FRAME static void with_frame_pointer(void (*leaf)(void), int size)
{
	volatile char pad[size];

	pad[0] = 0;
	for (int i = 0; i < ROUNDS; i++)
		pad[0] += through(leaf, 0);
}

CASE(compiled)
{
	with_frame_pointer(spin, 32);
}

CASE(big_frame)
{
	with_frame_pointer(spin_in_big_frame, 32);
}

CASE(sp_in_rbx)
{
	with_frame_pointer(spin_with_sp_in_rbx, 32);
}

CASE(sp_at_rbp)
{
	with_frame_pointer(spin_with_sp_at_rbp, 32);
}

CASE(sp_in_slot)
{
	with_frame_pointer(spin_with_sp_in_slot, 32);
}

CASE(main_loop)
{
	for (int i = 0;; spin())
		if (i++ == ROUNDS)
			_exit(0);
}

FRAME static void on_crash(int number)
{
	for (int i = 0; i < ROUNDS; i++)
		spin();
	_exit(0);
}

CASE(null_call)
{
	signal(SIGSEGV, on_crash);
	through(nothing, 0);
}

static void *generate(const void *code, size_t size)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED ||
	    mprotect(memcpy(page, code, size), PAGE, PROT_READ | PROT_EXEC))
		err(1, "generating code");
	return page;
}

/* What CPython 3.12 puts before each function, with -X perf. */
CASE(python_trampoline)
{
	static const char code[] =
		"\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3";
	void (*trampoline)(int a, int b, int c, void (*callee)(void)) =
		generate(code, sizeof(code));

	for (int i = 0; i < ROUNDS; i++)
		trampoline(0, 0, 0, spin);
}

FRAME static void drops_page(void *page)
{
	if (page && madvise(page, PAGE, MADV_DONTNEED))
		err(1, "madvise");
	bare_syscall(SYS_getpriority, 0, 0);
}

static ALONE void on_its_own_page(void *page)
{
	volatile char pad[72];

	pad[0] = 0;
	drops_page(page);
	(void)pad[0];
}

static ALONE void returns_at_once(void)
{
}

/* With an argument, a caller's code cannot be read when the sample is taken. */
CASE(page_gone)
{
	on_its_own_page(args[0] ? on_its_own_page : NULL);
	_exit(0);
}

/* As ld.so leaves for a library's _fini, which nothing has touched yet. */
void jump_to(void *code);
asm(".text; jump_to: push %rbx; pop %rbx; jmp *%rdi");

CASE(jump_to_page_gone)
{
	drops_page(returns_at_once);
	jump_to(returns_at_once);
	_exit(0);
}

static MOVED __attribute__((aligned(PAGE))) void moved_spin(void)
{
	SPIN;
}

static MOVED void moved_caller(void)
{
	volatile char pad[72];

	pad[0] = 0;
	moved_spin();
	(void)pad[0];
}

/* As loaders that put text on huge pages do. */
CASE(moved_text)
{
	if (mremap(generate(moved_spin, PAGE), PAGE, PAGE,
		   MREMAP_MAYMOVE | MREMAP_FIXED, moved_spin) == MAP_FAILED)
		err(1, "mremap");
	for (int i = 0; i < ROUNDS; i++)
		moved_caller();
}
