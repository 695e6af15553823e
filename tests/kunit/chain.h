/* SPDX-License-Identifier: GPL-2.0 */
/* A call chain whose return addresses are known without any unwinder. */
#ifndef DWUNWIND_TEST_CHAIN_H
#define DWUNWIND_TEST_CHAIN_H

#define CHAIN_DEPTH 36

/*
 * Where each level returns to, as the compiler told it. Level 0 is the
 * outermost, and level CHAIN_DEPTH the leaf.
 */
extern unsigned long chain_returns[CHAIN_DEPTH + 1];

/* Fills chain_returns. No tracer may be diverting returns meanwhile. */
void chain_learn(void);

/* Calls @leaf from the bottom of the chain. */
void chain_run(void (*leaf)(void));

/* The function that runs at a level below CHAIN_DEPTH. */
void *chain_function(unsigned int level);

#endif
