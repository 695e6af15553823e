/* SPDX-License-Identifier: GPL-2.0 */
/* Lays out x86-64 code with no CFI. Functions BARE and up have none. */
#ifndef BARE_H
#define BARE_H

#include "stack.h"

#define BARE 4
#define IN_JIT(addr) ((addr)-CODE + JIT)

#define PIECE(...) __VA_ARGS__
#define SIGRETURN PIECE(0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05)
#define ENDBR PIECE(0xf3, 0x0f, 0x1e, 0xfa)
#define PUSH_RBX 0x53
#define POP_RBX 0x5b
#define PUSH_RBP 0x55
#define POP_RBP 0x5d
#define SET_RBP PIECE(0x48, 0x89, 0xe5)
#define SUB_RSP(n) PIECE(0x48, 0x83, 0xec, n)
#define ADD_RSP(n) PIECE(0x48, 0x83, 0xc4, n)
#define ALIGN_RSP PIECE(0x48, 0x83, 0xe4, 0xe0)
#define CALL_RAX PIECE(0xff, 0xd0)
#define JMP_RAX PIECE(0xff, 0xe0)
#define JMP_GOT PIECE(0xff, 0x25, 0, 0, 0, 1)
#define PUSH_GOT PIECE(0xff, 0x35, 0, 0, 0, 1)
#define LOOP(size) PIECE(0xeb, 0xfe - (size))
#define RETURN 0xc3
#define TRAP 0xcc

static inline void code(unsigned long addr, struct ops bytes)
{
	memcpy(task.text + (addr - CODE), bytes.data, bytes.size);
}

static inline void call(unsigned long ra, unsigned long target)
{
	s32 distance = target - ra;

	task.text[ra - 5 - CODE] = 0xe8;
	memcpy(task.text + (ra - 4 - CODE), &distance, sizeof(distance));
}

/* START calls through a pointer, so that its call tells nothing. */
static inline void new_bare_task(unsigned long pc)
{
	new_task(pc);
	task.reads_code = true;
	memset(task.text, TRAP, sizeof(task.text));
	code(RET(START) - 2, OPS(CALL_RAX));
}

/* The stack is whole, and a walk with nothing stored needs @method for it. */
static inline void check_method(enum dwu_method method,
				const unsigned long *pcs, size_t count)
{
	assert_true(check_walk(DWU_END_COMPLETE, pcs, count).methods >> method &
		    1);
}

/* Fills [@from, @to) with code that leads nowhere within a glance. */
static inline void long_body(unsigned long from, unsigned long to)
{
	memset(task.text + (from - CODE), 0xf8 /* clc */, to - from);
}

/* Returns the caller that a process finds, after others have been walked. */
static inline unsigned long caller_in(unsigned int process)
{
	unsigned long pc = 0;

	task.process = process;
	task_begin(&task, true, true);
	task_run(&task, &pc, 1);
	return pc;
}

#endif /* BARE_H */
