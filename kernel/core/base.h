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
#define DWU_GFP_LARGE (GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/* For what a job needs while it runs. Its cgroup is charged. */
static inline void *dwu_alloc(size_t size)
{
	return kvmalloc(size, DWU_GFP_LARGE | __GFP_ACCOUNT);
}

/* For a table, which all processes share, and which may outlive the cgroup. */
static inline void *dwu_alloc_shared(size_t size)
{
	return kvmalloc(size, DWU_GFP_LARGE);
}

static inline void dwu_free(const void *ptr)
{
	kvfree(ptr);
}
#else
#include "core/host.h"
#endif

#endif /* DWU_BASE_H */
