/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel stacks from DWARF call frame information.
 *
 * All of this may be called from any context, NMI included. It takes no lock,
 * allocates nothing and never sleeps.
 */
#ifndef _DWUNWIND_H
#define _DWUNWIND_H

#include <linux/compiler.h>
#include <linux/types.h>

struct dwunwind_iter;
struct pt_regs;
struct task_struct;

/**
 * enum dwunwind_source - how a frame was found
 * @DWUNWIND_START: it is where the walk began
 * @DWUNWIND_DWARF: by its callee's CFI
 * @DWUNWIND_FALLBACK: by the architecture's own means, such as ORC
 */
enum dwunwind_source {
	DWUNWIND_START,
	DWUNWIND_DWARF,
	DWUNWIND_FALLBACK,
};

/**
 * struct dwunwind_frame - one frame of a stack
 * @pc: where it will go on
 * @sp: its stack pointer there
 * @interrupted: @pc is the next instruction to run, and not a return address;
 *	false at an x86 kprobe, whose @pc lies one byte past the probe
 * @source: how it was found
 */
struct dwunwind_frame {
	unsigned long pc;
	unsigned long sp;
	bool interrupted;
	enum dwunwind_source source;
};

/**
 * dwunwind_return_address() - __builtin_return_address() at any depth
 * @n: 0 for the calling function's return address, 1 for its caller's, ...
 *
 * Return: the address, or NULL past the end of the stack.
 */
void *dwunwind_return_address(unsigned int n);

/**
 * dwunwind_stack_save() - save the current stack, as stack_trace_save() does
 * @store: where the addresses go; the first is in the calling function
 * @size: room in @store
 * @skip: how many to leave out at the start
 *
 * Return: the number stored.
 */
unsigned int dwunwind_stack_save(unsigned long *store, unsigned int size,
				 unsigned int skip);

/**
 * dwunwind_stack_save_regs() - save a stack, as stack_trace_save_regs() does
 * @regs: where the current task was interrupted; the first address is its PC
 * @store: where the addresses go
 * @size: room in @store
 * @skip: how many to leave out at the start
 *
 * Return: the number stored.
 */
unsigned int dwunwind_stack_save_regs(struct pt_regs *regs,
				      unsigned long *store, unsigned int size,
				      unsigned int skip);

/**
 * dwunwind_stack_save_tsk() - save the stack of a sleeping task
 * @task: the task, to which the caller holds a reference; it may be current
 * @store: where the addresses go
 * @size: room in @store
 * @skip: how many to leave out at the start
 *
 * Unlike stack_trace_save_tsk(), this keeps the scheduler's own frames.
 *
 * Return: the number stored; 0 if @task is running on another CPU, or is dead.
 * An NMI can walk only the current task.
 */
unsigned int dwunwind_stack_save_tsk(struct task_struct *task,
				     unsigned long *store, unsigned int size,
				     unsigned int skip);

/**
 * dwunwind_stack_save_user() - save the current task's user stack
 * @store: where the addresses go; the first is where the task left user mode
 * @size: room in @store
 *
 * This needs no profiler. It reads CFI and code only where they are in memory,
 * and never sleeps, so a kprobe or a tracepoint may call it. But it calls the
 * allocator, and costs far more than a sample.
 *
 * Return: the number stored. It is 0 in an interrupt, on PREEMPT_RT with
 * preemption off, for a kernel thread or a 32-bit task, and while the task's
 * mmap_lock is taken for writing.
 */
unsigned int dwunwind_stack_save_user(unsigned long *store, unsigned int size);

/**
 * dwunwind_iter_start() - begin to iterate over the frames of a stack
 * @task: a sleeping task, or NULL for the current one
 * @regs: where the current task was interrupted, or NULL
 *
 * With neither, the first frame is the calling function's, which must not
 * return before dwunwind_iter_stop(). Preemption is off until then.
 *
 * Return: the iterator, or NULL if @task is running or dead, or if walks are
 * nested too deeply on this CPU. The functions below accept NULL.
 */
struct dwunwind_iter *dwunwind_iter_start(struct task_struct *task,
					  struct pt_regs *regs);

/**
 * dwunwind_iter_next() - get the next frame, beginning with the first
 * @iter: the iterator
 * @frame: the result
 *
 * Return: false if there are no more.
 */
bool dwunwind_iter_next(struct dwunwind_iter *iter,
			struct dwunwind_frame *frame);

/**
 * dwunwind_iter_reg() - get a register as it is in the latest frame
 * @iter: the iterator
 * @reg: the register's DWARF number
 * @value: the result
 *
 * An interrupted frame has all general registers, and others have the
 * callee-saved ones. Above a %DWUNWIND_FALLBACK frame, a register is unknown
 * until some function is found to have saved it.
 *
 * Return: false if the register cannot be recovered.
 */
bool dwunwind_iter_reg(struct dwunwind_iter *iter, unsigned int reg,
		       unsigned long *value);

/**
 * dwunwind_iter_stop() - release an iterator
 * @iter: the iterator
 *
 * Return: true if it had reached the true end of the stack.
 */
bool dwunwind_iter_stop(struct dwunwind_iter *iter);

/**
 * dwunwind_print() - print a backtrace to the kernel log
 * @task: as for dwunwind_iter_start()
 * @regs: likewise
 * @level: a log level, such as %KERN_INFO
 */
void dwunwind_print(struct task_struct *task, struct pt_regs *regs,
		    const char *level);

/* A tail call would take the caller's frame away before it is counted. */
#define __dwunwind_no_tail_call(call)           \
	({                                      \
		typeof(call) __result = (call); \
		barrier();                      \
		__result;                       \
	})

#define dwunwind_return_address(n) \
	__dwunwind_no_tail_call(dwunwind_return_address(n))
#define dwunwind_stack_save(store, size, skip) \
	__dwunwind_no_tail_call(dwunwind_stack_save(store, size, skip))

/* These architectures have a return_address() of their own. */
#if !defined(CONFIG_ARM64) && !defined(CONFIG_RISCV) && !defined(CONFIG_SUPERH)
#define return_address(n) dwunwind_return_address(n)
#endif

#endif /* _DWUNWIND_H */
