// SPDX-License-Identifier: GPL-2.0
/* Serves unwind_stack(): the kernel's call traces, and stack_trace_save(). */
#include <linux/sched/task_stack.h>
#include <asm/unwinder.h>

#include "include/dwunwind.h"
#include "kstack/registry.h"

struct listener {
	const struct stacktrace_ops *ops;
	void *data;
};

static void pass_on_as_guess(void *data, unsigned long address, int reliable)
{
	const struct listener *listener = data;

	listener->ops->address(listener->data, address, 0);
}

static const struct stacktrace_ops guess_ops = { .address = pass_on_as_guess };

static void dump(struct task_struct *task, struct pt_regs *regs,
		 unsigned long *sp, const struct stacktrace_ops *ops,
		 void *data)
{
	struct dwunwind_iter *iter = dwunwind_iter_start(task, regs);
	bool live = !regs && (!task || task == current);
	unsigned long *rest = sp;
	struct listener listener = { ops, data };
	struct dwunwind_frame frame;

	while (dwunwind_iter_next(iter, &frame)) {
		/* The trace begins with the caller of whoever took @sp. */
		if (live && frame.sp <= (unsigned long)sp)
			continue;
		ops->address(data, frame.pc, 1);
		rest = (unsigned long *)frame.sp;
	}
	if (dwunwind_iter_stop(iter))
		return;

	/* An oops should show all there is: what is left follows with a "?". */
	if ((unsigned long)((void *)rest - task_stack_page(task ?: current)) <
	    THREAD_SIZE)
		stack_reader_dump(task, regs, PTR_ALIGN(rest, sizeof(long)),
				  &guess_ops, &listener);
}

static struct unwinder unwinder = {
	.name = "dwunwind",
	.dump = dump,
	/* The stack scanner has 50. */
	.rating = 200,
};

/* After the early initcall that compiles the kernel's table. */
static int __init register_unwinder(void)
{
	bool ready;

	mutex_lock(&dwu_registry_lock);
	ready = dwu_registry_has(NULL, false);
	mutex_unlock(&dwu_registry_lock);
	return ready ? unwinder_register(&unwinder) : 0;
}
pure_initcall(register_unwinder);
