// SPDX-License-Identifier: GPL-2.0
/* Ten frames, from NAME_0() to a call of NEXT(). Each saves registers. */
#define DEFINE_FRAME(name, n, callee)                       \
	long name##_##n(long a, long b)                     \
	{                                                   \
		volatile long local[n + 1];                 \
		local[n] = a;                               \
		return callee(b, a + n) * a + b + local[n]; \
	}
#define DEFINE_LINK(name, n, next) DEFINE_FRAME(name, n, name##_##next)

/* These expand NAME before it is pasted. */
#define LAST(name, n) DEFINE_FRAME(name, n, NEXT)
#define LINK(name, n, next) DEFINE_LINK(name, n, next)

long NEXT(long a, long b);

LAST(NAME, 9)
LINK(NAME, 8, 9)
LINK(NAME, 7, 8)
LINK(NAME, 6, 7)
LINK(NAME, 5, 6)
LINK(NAME, 4, 5)
LINK(NAME, 3, 4)
LINK(NAME, 2, 3)
LINK(NAME, 1, 2)
LINK(NAME, 0, 1)
