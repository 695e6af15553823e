/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own walk, over the user stack of another task on this machine. */
#ifndef TOOL_LIVE_WALK_H
#define TOOL_LIVE_WALK_H

#include "space.h"

extern const struct dwu_abi *const machine_abi;

/**
 * struct state - a task at one instruction
 * @pc: that instruction
 * @sp: its stack pointer
 * @regs: by DWARF number
 * @start_stack: the SP with which the program began, or 0 if not known
 * @vector_size: bytes in an SVE vector on arm64, else 0
 */
struct state {
	unsigned long pc;
	unsigned long sp;
	struct dwu_regs regs;
	unsigned long start_stack;
	unsigned long vector_size;
};

struct live_walk {
	struct dwu_walk w;
	struct dwu_regs regs[2];
	struct space *space;
	const struct state *state;
};

/* Go on with dwu_walk_step() on @walk->w, or with live_walk_run(). */
void live_walk_begin(struct live_walk *walk, struct space *space,
		     const struct state *state);

/* Corrects the first frame's CFI if its code contradicts it, and begins again. */
void live_walk_check_cfi(struct live_walk *walk);

/* As dwu_walk_run(): the fast walk that the module's samples take. */
unsigned int live_walk_run(struct live_walk *walk, unsigned long *store,
			   unsigned int size);

#endif /* TOOL_LIVE_WALK_H */
