/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a stack in any context, to be checked later in a test's own. */
#ifndef DWUNWIND_TEST_TRACE_H
#define DWUNWIND_TEST_TRACE_H

#include <dwunwind.h>
#include <kunit/test.h>

#define TRACE_MAX 96

struct addresses {
	unsigned int count;
	unsigned long at[TRACE_MAX];
};

struct trace {
	bool taken;
	bool complete;
	bool from_regs;
	unsigned int context; /* preempt_count() */
	unsigned int count;
	struct dwunwind_frame frames[TRACE_MAX]; /* from the iterator */
	struct addresses saved; /* from dwunwind_stack_save*() */
	struct addresses native; /* from the kernel's, if that is reliable */
};

/* What the visitor's exit function saw, for its next load to check. */
extern struct trace dwunwind_test_farewell;

/* Walks from @regs, or from here. */
void dwunwind_test_take(struct trace *trace, struct pt_regs *regs);

/* Fills in only what an iterator gives, and stops it. */
void trace_iterate(struct trace *trace, struct dwunwind_iter *iter);

/* The index of the frame that is returned to at @pc, or -1. */
int trace_find(const struct trace *trace, unsigned long pc);

bool is_in_function(unsigned long pc, const void *function);
void trace_show(struct kunit *test, const struct trace *trace);

/* The trace is whole, and the ways of walking agree on it. */
void dwunwind_test_expect_whole(struct kunit *test, const struct trace *trace);

/* It is whole, and has every frame of the chain, found by DWARF. */
void expect_chain(struct kunit *test, const struct trace *trace);

#endif
