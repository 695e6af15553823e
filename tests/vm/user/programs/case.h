/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A case is a function that main() calls by name. It is sampled either at each
 * call of spot(), or at each instruction.
 */
#ifndef CASE_H
#define CASE_H

#include <sys/syscall.h>

/* Keeps a function as written: not inlined, cloned, merged or renamed. */
#define FRAME __attribute__((noipa))

struct test_case {
	const char *name;
	void (*run)(char **args);
};

#define CASE(name)                                                         \
	void name(char **args);                                            \
	static const struct test_case case_##name                          \
		__attribute__((used, section("cases"))) = { #name, name }; \
	FRAME void name(char **args)

/* A system call that adds no frame of the C library. */
static inline __attribute__((always_inline)) void
bare_syscall(long number, long first, long second)
{
#if defined(__x86_64__)
	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(first), "S"(second)
		     : "rcx", "r11", "memory");
#elif defined(__aarch64__)
	register long x8 asm("x8") = number;
	register long x0 asm("x0") = first;
	register long x1 asm("x1") = second;

	asm volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x8) : "memory");
#elif defined(__riscv)
	register long a7 asm("a7") = number;
	register long a0 asm("a0") = first;
	register long a1 asm("a1") = second;

	asm volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a7) : "memory");
#endif
}

/* Hits a tracepoint that nothing else in the guest does. */
void spot(void);
/* Calls spot(). */
void inner(void);
/* From library.c: calls @callback through two frames. */
void lib_outer(void (*callback)(void));

#endif
