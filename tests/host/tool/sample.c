// SPDX-License-Identifier: GPL-2.0
/* Frames of several shapes, for any architecture; it needs no C library. */
#define noinline __attribute__((__noinline__))

static volatile long sink;

static noinline long leaf(long a, volatile char *bytes)
{
	return a * 3 + bytes[a & 7];
}

noinline long spills(long a, long b, long c)
{
	volatile char bytes[8];

	if (a == 1)
		return b;
	a = leaf(a, bytes);
	if (a > c)
		return spills(b, c, a) + a;
	return leaf(b, bytes) + leaf(c, bytes) + a;
}

/* Long enough for the two-byte advance, and with a large frame. */
noinline long large(long a)
{
	volatile char bytes[70000];

#pragma GCC unroll 64
	for (int i = 0; i < 64; i++)
		sink = leaf(sink + a, bytes);
	return a;
}

noinline long realigned(long size)
{
	volatile char aligned[64] __attribute__((__aligned__(64)));

	return leaf(size, __builtin_alloca(size)) + leaf(size, aligned);
}

long unused(long a)
{
	return spills(a, a, a) + 1;
}

int main(int argc, char **argv)
{
	return spills(argc, 2, 3) + large(argc) + realigned(argc);
}
