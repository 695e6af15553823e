// SPDX-License-Identifier: GPL-2.0
/* Further cases for ../user/programs/main.c. */
#include <err.h>
#include <pthread.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../user/programs/case.h"

extern const struct test_case __start_cases[], __stop_cases[];

/* For a machine that cannot single-step: runs args[0], args[1] times. */
CASE(repeats)
{
	const struct test_case *test = __start_cases;

	while (strcmp(test->name, args[0]))
		if (++test == __stop_cases)
			errx(2, "no such case");
	for (long i = atol(args[1]); i; i--)
		test->run(args + 2);
}

static FRAME long leaf(long value)
{
	return value * 3 + 1;
}

/* Sets up its frame only on one of its paths. */
static FRAME long shrink_wrapped(long value)
{
	if (value & 1)
		return value;
	return leaf(value) + leaf(value + 1);
}

/* Its length varies, so that a timer cannot fall into step with it. */
CASE(leaves)
{
	static unsigned long state;

	state = state * 1103515245 + 12345;
	shrink_wrapped(state >> 16);
}

/* No sample has the time to read on to its return. */
static FRAME void long_leaf(void)
{
	asm volatile(".rept 8000; nop; .endr");
}

CASE(long_leaves)
{
	shrink_wrapped(0);
	long_leaf();
	asm volatile("");
}

/* Calls its argument from a frame with a frame record, as JITs make them. */
static const unsigned int trampoline[] = {
#ifdef __aarch64__
	0xa9bd7bfd, /* stp x29, x30, [sp, #-48]! */
	0x910003fd, /* mov x29, sp */
	0xd63f0000, /* blr x0 */
	0x10000041, /* adr x1, .+8 */
	0xd61f0020, /* br x1, which hides the epilogue */
	0xa8c37bfd, /* ldp x29, x30, [sp], #48 */
	0xd65f03c0, /* ret */
#else
	0xfd010113, /* addi sp, sp, -48 */
	0x02113423, /* sd ra, 40(sp) */
	0x02813023, /* sd s0, 32(sp) */
	0x03010413, /* addi s0, sp, 48 */
	0x000500e7, /* jalr a0 */
	0x00000597, /* auipc a1, 0 */
	0x00858067, /* jr 8(a1), which hides the epilogue */
	0x02813083, /* ld ra, 40(sp) */
	0x02013403, /* ld s0, 32(sp) */
	0x03010113, /* addi sp, sp, 48 */
	0x00008067, /* ret */
#endif
};

__attribute__((optimize("no-omit-frame-pointer"))) CASE(generated)
{
	char *code = mmap(NULL, sizeof(trampoline),
			  PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		err(1, "mmap");
	memcpy(code, trampoline, sizeof(trampoline));
	__builtin___clear_cache(code, code + sizeof(trampoline));
	((void (*)(void (*)(void)))code)(inner);
	asm volatile("");
}

/* Its length varies too. */
static FRAME void lingers(int sig)
{
	static unsigned int turn;

	for (int i = turn++ % 4099; i; i--)
		asm volatile("");
}

/* Like OpenSSL's assembly, it keeps a number in the link register. */
static FRAME void signals_itself(pid_t self)
{
#ifdef __aarch64__
	asm volatile("mov x30, #4" : : : "x30");
#else
	asm volatile("li ra, 4" : : : "ra");
#endif
	bare_syscall(SYS_kill, self, SIGUSR1);
}

/* The timer often fires while the kernel rewrites its registers. */
CASE(signals)
{
	pid_t self = getpid();

	signal(SIGUSR1, lingers);
	for (long i = atol(args[0]); i; i--)
		signals_itself(self);
}

/* The kernel spends its time in a leaf that is written in assembly. */
CASE(reads_zeros)
{
	static char buffer[1 << 20];
	FILE *zeros = fopen("/dev/zero", "r");

	for (int i = 0; i < 100; i++)
		if (!zeros || read(fileno(zeros), buffer, sizeof(buffer)) < 0)
			err(1, "/dev/zero");
}

#define WORDS 200

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static FRAME void *churn(void *rounds)
{
	char *words[WORDS], text[64];
	regex_t pattern;

	if (regcomp(&pattern, "^([0-9]+)\\.[0-9]*(1|3)+", REG_EXTENDED))
		errx(1, "regcomp");
	for (long round = 0; round < (long)rounds; round++) {
		for (int i = 0; i < WORDS; i++) {
			snprintf(text, sizeof(text), "%f", random() / 7.0);
			words[i] = strdup(text);
		}
		qsort(words, WORDS, sizeof(*words), by_text);
		for (int i = 0; i < WORDS; i++) {
			if (!regexec(&pattern, words[i], 0, NULL, 0))
				srandom(strtod(words[i], NULL));
			free(words[i]);
		}
	}
	regfree(&pattern);
	return NULL;
}

/* Two threads that are mostly deep inside the C library. */
CASE(busy)
{
	void *rounds = (void *)atol(args[0]);
	pthread_t other;

	if (pthread_create(&other, NULL, churn, rounds))
		errx(1, "pthread_create");
	churn(rounds);
	pthread_join(other, NULL);
}
