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

/* Sizes come from untrusted files: fail quietly, and never kill for them. */
static inline void *dwu_alloc(size_t size)
{
	return kvmalloc(size, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
}

static inline void dwu_free(const void *ptr)
{
	kvfree(ptr);
}
#else
#include "core/host.h"
#endif

#endif /* DWU_BASE_H */
