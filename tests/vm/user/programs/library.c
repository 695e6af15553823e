// SPDX-License-Identifier: GPL-2.0
/*
 * Builds with different PAD have the same code addresses and different rules.
 * Nothing here needs a relocation, so it runs wherever it is mapped.
 */
#include "case.h"

#ifndef PAD
#define PAD 200
#endif

static FRAME void lib_inner(void (*callback)(void))
{
	char pad[PAD];

	asm volatile("" : : "r"(pad) : "memory");
	callback();
}

FRAME void lib_outer(void (*callback)(void))
{
	lib_inner(callback);
}
