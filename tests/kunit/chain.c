// SPDX-License-Identifier: GPL-2.0
/* Each function of the chain has a frame of another shape. */
#include <linux/compiler.h>
#include <linux/instruction_pointer.h>
#include <linux/kernel.h>

#include "chain.h"

typedef void level_fn(unsigned int level, void (*leaf)(void));

unsigned long chain_returns[CHAIN_DEPTH + 1];

static bool learning;
/* Zero, but the compiler cannot know. */
static unsigned long opaque;

static __always_inline void descend(unsigned int level, void (*leaf)(void))
{
	if (learning)
		chain_returns[level] = _RET_IP_;
	if (level + 1 < CHAIN_DEPTH)
		((level_fn *)chain_function(level + 1))(level + 1, leaf);
	else
		leaf();
	/* No tail call. */
	barrier();
}

static void chain_level_bare(unsigned int level, void (*leaf)(void))
{
	descend(level, leaf);
}

static void chain_level_locals(unsigned int level, void (*leaf)(void))
{
	unsigned long stale[16];

	/* Bait for anything that scans the stack. */
	stale[3] = chain_returns[1];
	stale[12] = chain_returns[2];
	barrier_data(stale);
	descend(level, leaf);
	barrier_data(stale);
}

/* Keeps so many values across the call that it saves every register. */
static void chain_level_saves(unsigned int level, void (*leaf)(void))
{
	unsigned long a = READ_ONCE(opaque), b = READ_ONCE(opaque);
	unsigned long c = READ_ONCE(opaque), d = READ_ONCE(opaque);
	unsigned long e = READ_ONCE(opaque), f = READ_ONCE(opaque);

	descend(level, leaf);
	asm volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f));
}

/* Realigns the stack, so its CFA rests on the frame pointer. */
static void chain_level_aligned(unsigned int level, void (*leaf)(void))
{
	unsigned long slot __aligned(64);

	barrier_data(&slot);
	descend(level, leaf);
	barrier_data(&slot);
}

/* Has an early exit, for which compilers remember and restore the state. */
static void chain_level_exits(unsigned int level, void (*leaf)(void))
{
	unsigned long before = READ_ONCE(opaque);

	if (before)
		return;
	descend(level, leaf);
	if (likely(READ_ONCE(opaque) != level + 1))
		return;
	leaf();
	WRITE_ONCE(opaque, level);
}

noinline void *chain_function(unsigned int level)
{
	static level_fn *const shapes[] = {
		chain_level_bare,    chain_level_locals, chain_level_saves,
		chain_level_aligned, chain_level_exits,
	};

	OPTIMIZER_HIDE_VAR(level);
	return shapes[level % ARRAY_SIZE(shapes)];
}

noinline void chain_run(void (*leaf)(void))
{
	((level_fn *)chain_function(0))(0, leaf);
	barrier();
}

static void learn_leaf(void)
{
	chain_returns[CHAIN_DEPTH] = _RET_IP_;
}

void chain_learn(void)
{
	learning = true;
	chain_run(learn_leaf);
	learning = false;
}
