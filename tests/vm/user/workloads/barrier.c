// SPDX-License-Identifier: GPL-2.0
/*
 * Built with frame pointers and no CFI. Generated code puts a stub's address in its
 * own return slot, as HotSpot does above the frames of a virtual thread.
 */
#include <string.h>
#include <sys/mman.h>

#define FRAME __attribute__((noipa))

static void (*generated)(void (*callee)(void), void *stub);
static char *stub;

static FRAME void spin(void)
{
	for (volatile int i = 0; i < 200000; i++)
		;
}

static FRAME void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		generated(spin, stub);
}

int main(void)
{
	/* The real return address waits in %xmm15. */
	static const char body[] = "\x55\x48\x89\xe5\x48\x87\x75\x08"
				   "\x66\x4c\x0f\x6e\xfe\xff\xd7\x5d\xc3";
	static const char jump[] = "\x66\x4c\x0f\x7e\xf9\xff\xe1";
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return 1;
	generated = memcpy(page, body, sizeof(body));
	stub = memcpy(page + 64, jump, sizeof(jump));
	if (mprotect(page, 4096, PROT_READ | PROT_EXEC))
		return 1;
	for (int i = 0; i < 300; i++)
		descend(i % 20);
	return 0;
}
