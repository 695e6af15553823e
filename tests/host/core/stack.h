/* SPDX-License-Identifier: GPL-2.0 */
/* Lays out a task for the tests of walks. */
#ifndef STACK_H
#define STACK_H

#include "support/task.h"
#include "unit.h"

/* Function n, a return address into it, and the address of a stack word. */
#define FN(n) (CODE + (n)*FUNCTION)
#define RET(n) (FN(n) + 16)
#define WORD(n) (STACK + (n)*8)
/* The outermost function, which every task has. */
#define START 30

#define WORDS(...)                                   \
	LIST((const unsigned long[]){ __VA_ARGS__ }, \
	     ARRAY_SIZE(((const unsigned long[]){ __VA_ARGS__ })))

static unsigned long stack[1 << 14];
static struct task task;

static inline void new_task(unsigned long pc)
{
	memset(stack, 0, sizeof(stack));
	task = (struct task){
		.stack = stack,
		.stack_words = ARRAY_SIZE(stack),
		.regs = { .known = U16_MAX, .r[RSP] = STACK },
		.pc = pc,
	};
	cfi_add_cie(&cfi);
	cfi_add_fde(&cfi, FN(START), FUNCTION, OPS(DW_CFA_undefined, RIP));
}

static inline void function(unsigned int n, struct ops program)
{
	cfi_add_fde(&cfi, FN(n), FUNCTION, program);
}

static inline void set_words(size_t at, const unsigned long *words,
			     size_t count)
{
	memcpy(stack + at, words, count * sizeof(*words));
}

static inline struct trace check_walk(enum dwu_end end,
				      const unsigned long *pcs, size_t count)
{
	struct trace trace;

	compile();
	task.table = table;
	trace = task_trace(&task);
	for (size_t i = 0; i < min_t(size_t, count, trace.count); i++)
		assert_int_equal(trace.pcs[i], pcs[i]);
	assert_string_equal(dwu_end_name(trace.end), dwu_end_name(end));
	assert_int_equal(trace.count, count);
	return trace;
}

#define NO_FRAMES LIST(NULL, 0)

#endif /* STACK_H */
