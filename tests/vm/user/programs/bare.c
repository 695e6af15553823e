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
#include <ucontext.h>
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
/* It loads SP in the same bytes as Go's scheduler, which has no caller. */
void sp_from_struct(long *context);
asm(".text; .type sp_from_struct, @function; sp_from_struct:;"
	"push %rbp; mov %rsp, %rbp; push %rbx; push %rbx; mov %rdi, %rbx;"
	"mov %rsp, 56(%rbx); mov 56(%rbx), %rsp; call spin; lea -8(%rbp), %rsp;"
	"pop %rbx; pop %rbp; ret; .size sp_from_struct, . - sp_from_struct");
/* Its CFI is a compiler's, which does not see inline assembly move SP. */
ASSEMBLY(spin_below_red_zone, ".cfi_startproc; sub $128, %rsp", "add $128, %rsp");
asm(".cfi_endproc");
/* clang-format on */

static void (*volatile nothing)(void);

static FRAME __attribute__((used)) void spin(void)
{
	SPIN;
}

static FRAME int through(void (*leaf)(void), int at)
{
	volatile char pad[200];

	pad[at] = 0;
	leaf();
	return pad[0];
}

/* Its frame pointer is there for a callee to follow by mistake. */
static FRAME void with_frame_pointer(void (*leaf)(void), int size)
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
		if (i++ == 8 * ROUNDS)
			_exit(0);
}

static FRAME void on_crash(int number)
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

CASE(like_go)
{
	long context[8];

	for (int i = 0; i < ROUNDS; i++)
		sp_from_struct(context);
}

static FRAME void leaves_dead_frames(int depth)
{
	if (depth)
		leaves_dead_frames(depth - 1);
}

CASE(wrong_cfi)
{
	for (int i = 0; i < 10 * ROUNDS; i++) {
		leaves_dead_frames(20);
		spin_below_red_zone();
	}
}

/* As oneDNN's: a loop amid long, straight code, with the old SP in a slot. */
CASE(unrolled_kernel)
{
	static const char start[] =
		"\x53\x55\x48\x89\xe5\x48\x81\xec\x00\x01\x00\x00"
		"\x48\x83\xe4\x80\x48\x89\x6c\x24\x40";
	static const char loop[] = "\xbd\x80\x1a\x06\x00\xff\xcd\x75\xfc";
	static const char end[] = "\x48\x8b\x64\x24\x40\x5d\x5b\xc3";
	char code[PAGE];
	void (*kernel)(void);

	memset(code, 0xf8 /* clc */, sizeof(code));
	memcpy(code, start, sizeof(start) - 1);
	memcpy(code + PAGE / 2, loop, sizeof(loop) - 1);
	memcpy(code + PAGE - sizeof(end), end, sizeof(end));
	kernel = generate(code, sizeof(code));
	for (int i = 0; i < 3 * ROUNDS; i++)
		kernel();
}

static ucontext_t scheduler;

static FRAME void fiber_main(void)
{
	for (int i = 0; i < 2 * ROUNDS; i++)
		spin();
}

/* Its stack lies just below live frames, which are not its callers. */
CASE(fiber)
{
	char stack[4 * PAGE];
	ucontext_t context;

	getcontext(&context);
	context.uc_stack =
		(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	context.uc_link = &scheduler;
	makecontext(&context, fiber_main, 0);
	swapcontext(&scheduler, &context);
}

static FRAME void drops_page(void *page)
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
