/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the place in a file that a symbol and an offset stand for. */
#ifndef TOOL_NAMES_MATCH_H
#define TOOL_NAMES_MATCH_H

#include "file/image.h"

/* Loading leaves these bits of an address as they are. */
#define USER_MASK 0xfffULL
#define KERNEL_MASK 0xffffULL

/* A frame as perf or the kernel prints it. @size is the symbol's, or 0. */
struct clue {
	const char *symbol;
	u64 offset;
	u64 size;
	u64 address;
	bool has_offset;
	bool has_address;
};

/* The number of places that agree with a clue, and the last of them */
struct match {
	unsigned int count;
	u64 pc;
};

/* Counts only the places that agree with @address in the bits of @mask. */
struct match match_symbol(struct image *image, const struct clue *clue,
			  u64 address, u64 mask);

/* For a module, whose sections each move on their own, or with no address */
struct match match_anywhere(struct image *image, const struct clue *clue);

#endif /* TOOL_NAMES_MATCH_H */
