/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one seam between the portable core and its surroundings. Code that
 * includes nothing else from outside also builds into the tool, the unit tests
 * and the fuzzers.
 */
#ifndef DWU_BASE_H
#define DWU_BASE_H

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/elf.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/types.h>
#include <linux/uaccess.h>

/* Sizes come from untrusted files: fail quietly, and never kill for them. */
static inline void *dwu_alloc(size_t size)
{
	return kvmalloc(size, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
}

static inline void dwu_free(const void *ptr)
{
	kvfree(ptr);
}

/* Between these two, the current task's memory can be read, and nothing called. */
#define dwu_open_user() user_read_access_begin((void __user *)PAGE_SIZE, 1)
#define dwu_close_user() user_read_access_end()

/*
 * Gets a word from an address that is known to be the task's. A fault zeroes
 * *@limit, but may return true even so, with any value.
 */
static __always_inline bool
dwu_peek_user(unsigned long addr, unsigned long *value, unsigned long *limit)
{
#if defined(CONFIG_X86_64) && defined(EX_TYPE_ZERO_REG)
	/* Without outputs from asm goto, unsafe_get_user() is five instructions. */
	/* clang-format off */
	asm volatile("1:	movq %[from], %[value]\n"
		     "2:\n"
		     _ASM_EXTABLE_TYPE_REG(1b, 2b, EX_TYPE_ZERO_REG,
					   %[limit])
		     : [value] "=r" (*value), [limit] "+r" (*limit)
		     : [from] "m" (*(const unsigned long *)addr));
	/* clang-format on */
	return true;
#else
	unsafe_get_user(*value, (unsigned long __user *)addr, fault);
	return true;
fault:
	*limit = 0;
	return false;
#endif
}
#else
#include "core/host.h"

/* On the host, the task is always another one. */
#define dwu_open_user() false
#define dwu_close_user() ((void)0)

static inline bool dwu_peek_user(unsigned long addr, unsigned long *value,
				 unsigned long *limit)
{
	return false;
}
#endif

#endif /* DWU_BASE_H */
