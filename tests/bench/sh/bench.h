/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SH_BENCH_H
#define SH_BENCH_H

#include <linux/types.h>

typedef void *return_address_t(unsigned int depth);

/* Names the place in .eh_frame where this object's records begin. */
#define MARK_CFI(name)                                                \
	asm(".pushsection .eh_frame, \"a\"; .globl " #name "; " #name \
	    ": .popsection")

extern char bench_cfi_start[], bench_cfi_end[];

int peer_init(void);
return_address_t peer_return_address;

struct run {
	return_address_t *function;
	unsigned int depth;
	unsigned int rounds;
	void *result;
	u64 ns;
};

/* Makes the calls from below @levels further frames. */
void run_below(unsigned int levels, struct run *run);

#endif
