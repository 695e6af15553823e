/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up task, and the ways to walk its stack. */
#ifndef TASK_H
#define TASK_H

#include "support/encode.h"
#include "core/walk/walk.h"

#ifndef TASK_ABI
#define TASK_ABI dwu_abi_x86
#endif

/* The code is mapped twice: at CODE with the table, at JIT with none. */
#define JIT 0x9000
#define TEXT_SIZE 0x400
#define STACK 0x7f0000000000UL
#define MAX_FRAMES 64
#define FUNCTION 32

struct task {
	u8 text[TEXT_SIZE];
	unsigned long *stack;
	size_t stack_words;
	const struct dwu_table *table;
	/* With SP and FP. */
	struct dwu_regs regs;
	unsigned long pc;
	bool pc_is_return_address;
	/* Whether the code of frames with no CFI is read, or they end the walk. */
	bool reads_code;
	/* Whether the code at JIT may yet get a table, and so is never cached. */
	bool jit_awaits_table;
	/* The code of the function at this address is not mapped yet. */
	unsigned long unmapped;
	/* Whether its walks have the time of an interrupt, or are unhurried. */
	bool is_sampled;
	/* Tasks that differ in this have the same file, and their own JIT code. */
	unsigned int process;

	/* private: */
	struct dwu_walk walk;
	struct dwu_regs walk_regs[2];
	unsigned int nr_reads;
};

struct trace {
	unsigned long pcs[MAX_FRAMES];
	unsigned int count;
	enum dwu_end end;
	u32 nr_dwarf;
	u32 nr_fallback;
	u32 nr_records;
	u32 work;
	bool ran_out;
	bool is_interrupted_again;
	/* A bit for each that has found a rule, or for %DWU_BY_NOTHING. */
	u32 methods;
	/* Those of the last frame. */
	struct dwu_regs regs;
	bool had_time_for_regs;
};

/* Begins a walk with an empty cache, or with what the last one left there. */
struct dwu_walk *task_begin(struct task *task, bool keep_cache, bool may_fill);
unsigned int task_run(struct task *task, unsigned long *store,
		      unsigned int size);
/* Walks in every way that there is, and aborts unless they all agree. */
struct trace task_trace(struct task *task);

#endif /* TASK_H */
