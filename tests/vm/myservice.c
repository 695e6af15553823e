// SPDX-License-Identifier: GPL-2.0
/* The program of the manual's recipes. $DOES says what it does, for ever. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((__noipa__))

static volatile long sink;

static APART void spin(void)
{
	for (;;)
		sink++;
}

static APART void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin();
}

static APART void nap(void)
{
	for (;;)
		usleep(50000);
}

/* Neither rules nor instructions lead out of a loop that has lost its stack. */
#define LOST_LOOP \
	"xor %ebp, %ebp; xor %esp, %esp; 1: .rept 60; pause; .endr; jmp 1b"

#define LOST_FUNCTION \
	".type lost, @function; lost: " LOST_LOOP "; .size lost, . - lost"

asm(".pushsection .text; " LOST_FUNCTION "; lost_end: .popsection");
extern const char lost[], lost_end[];

static void get_lost(int anonymous)
{
	const void *code = lost;

	if (anonymous)
		code = memcpy(mmap(NULL, 4096,
				   PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			      lost, lost_end - lost);
	((void (*)(void))code)();
}

int main(void)
{
	const char *does = getenv("DOES");

	if (!strcmp(does, "recurse"))
		recurse(300);
	if (!strcmp(does, "nap"))
		nap();
	if (!strncmp(does, "lost", 4))
		get_lost(does[4]);
	spin();
}
