/* SPDX-License-Identifier: GPL-2.0 */
/* What the portable core takes from the kernel, for builds on the host. */
#ifndef DWU_HOST_H
#define DWU_HOST_H

#include <elf.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX UINT64_MAX

#define noinline __attribute__((__noinline__))
#define fallthrough __attribute__((__fallthrough__))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define READ_ONCE(x) (*(const volatile typeof(x) *)&(x))
#define WRITE_ONCE(x, value) (*(volatile typeof(x) *)&(x) = (value))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define BIT_ULL(n) (1ULL << (n))
#define GENMASK_ULL(high, low) ((~0ULL >> (63 - (high))) & (~0ULL << (low)))
#define struct_group(name, ...)     \
	union {                     \
		struct {            \
			__VA_ARGS__ \
		};                  \
		struct {            \
			__VA_ARGS__ \
		} name;             \
	}
#define container_of(ptr, type, member) \
	((type *)((char *)(ptr)-offsetof(type, member)))

#define min(a, b)                     \
	({                            \
		__auto_type a_ = (a); \
		__auto_type b_ = (b); \
		a_ < b_ ? a_ : b_;    \
	})
#define max(a, b)                     \
	({                            \
		__auto_type c_ = (a); \
		__auto_type d_ = (b); \
		c_ > d_ ? c_ : d_;    \
	})
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define swap(a, b)                    \
	do {                          \
		__auto_type t_ = (a); \
		(a) = (b);            \
		(b) = t_;             \
	} while (0)

#define check_add_overflow __builtin_add_overflow

#define hweight32 __builtin_popcount

static inline int fls64(u64 bits)
{
	return bits ? 64 - __builtin_clzll(bits) : 0;
}

static inline s64 sign_extend64(u64 value, int sign_bit)
{
	return (s64)(value << (63 - sign_bit)) >> (63 - sign_bit);
}

static inline s64 div64_s64(s64 dividend, s64 divisor)
{
	return dividend / divisor;
}

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

/* Only seeds hash tables, and runs on the host must repeat. */
static inline u64 get_random_u64(void)
{
	return 0x9e3779b97f4a7c15ULL;
}

static inline void *dwu_alloc(size_t size)
{
	return malloc(size ?: 1);
}

static inline void dwu_free(const void *ptr)
{
	free((void *)ptr);
}

#endif /* DWU_HOST_H */
