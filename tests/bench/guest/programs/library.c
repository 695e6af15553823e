// SPDX-License-Identifier: GPL-2.0
/* Ten frames, from NAME_0() to a call of NEXT(). Each saves registers. */
#define PASTE(a, b) a##b
#define LEVEL(name, n) PASTE(name, _##n)

#define FRAME(n, callee)                                    \
	long LEVEL(NAME, n)(long a, long b)                 \
	{                                                   \
		volatile long local[n + 1];                 \
		local[n] = a;                               \
		return callee(b, a + n) * a + b + local[n]; \
	}

long NEXT(long a, long b);

FRAME(9, NEXT)
FRAME(8, LEVEL(NAME, 9))
FRAME(7, LEVEL(NAME, 8))
FRAME(6, LEVEL(NAME, 7))
FRAME(5, LEVEL(NAME, 6))
FRAME(4, LEVEL(NAME, 5))
FRAME(3, LEVEL(NAME, 4))
FRAME(2, LEVEL(NAME, 3))
FRAME(1, LEVEL(NAME, 2))
FRAME(0, LEVEL(NAME, 1))
