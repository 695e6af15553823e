/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up module, for load requests. */
#ifndef TARGET_H
#define TARGET_H

#include "core/source/request.h"

/* Its symbols are the letters: "a" is at the start, "b" one step on. */
#define TARGET_TEXT 0xffffffffc0000000UL
#define TARGET_STEP 0x4000
#define TARGET_SIZE (26 * TARGET_STEP)

static inline unsigned long target_lookup(void *ctx, const char *name)
{
	if (strlen(name) != 1 || *name < 'a' || *name > 'z')
		return 0;
	return TARGET_TEXT + (*name - 'a') * TARGET_STEP;
}

static inline bool target_is_text(void *ctx, unsigned long start,
				  unsigned long end)
{
	return start >= TARGET_TEXT && end <= TARGET_TEXT + TARGET_SIZE;
}

static const struct dwu_target test_target = {
	.abi = &dwu_abi_x86,
	.lookup = target_lookup,
	.is_text = target_is_text,
};

#endif /* TARGET_H */
