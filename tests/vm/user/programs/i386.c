// SPDX-License-Identifier: GPL-2.0
/* A 32-bit program with frame pointers and no C library. */
#define FRAME __attribute__((noipa))

#define NR_EXIT 1

static char page[8192];

static FRAME void toucher(void)
{
	*(volatile char *)(page + 4096) = 1;
}

static FRAME void inner(void)
{
	toucher();
}

/* The stack starts at a random offset, so a prologue could fault on it too. */
static FRAME void grow_stack(void)
{
	char room[256];

	*(volatile char *)room = 1;
}

void _start(void)
{
	grow_stack();
	inner();
	asm volatile("int $0x80" : : "a"(NR_EXIT), "b"(0));
}
