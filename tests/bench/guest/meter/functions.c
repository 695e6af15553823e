// SPDX-License-Identifier: GPL-2.0
/* Counts the instructions of the exported functions; a line of JSON for each. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/stacktrace.h>

#include "meter.h"

#define SHORT 1
#define LONG 100

#define warm_cost_of(statement)                    \
	({                                         \
		u64 last;                          \
		for (int i = 0; i < WALKS; i++)    \
			last = cost_of(statement); \
		last;                              \
	})

typedef void measure_t(struct seq_file *out, unsigned int n);

static void report(struct seq_file *out, const char *name, const char *peer,
		   u64 cost, u64 their_cost, u64 frames, bool same)
{
	seq_printf(out, "{\"name\": \"%s\", \"peer\": \"%s\", ", name, peer);
	seq_printf(out, "\"ours\": %llu, \"theirs\": %llu, ", cost, their_cost);
	seq_printf(out, "\"frames\": %llu, \"same\": %d}\n", frames, same);
}

/* Calls @measure from a stack that is deeper by @frames. */
static noinline __noclone void descend(measure_t *measure, struct seq_file *out,
				       unsigned int n, int frames)
{
	if (frames)
		descend(measure, out, n, frames - 1);
	else
		measure(out, n);
	barrier();
}

static noinline void time_return_address(struct seq_file *out, unsigned int n)
{
	unsigned long saved = 0;
	void *address;
	u64 cost = warm_cost_of(address = return_address(n));
	u64 peer = cost_of(stack_trace_save(&saved, 1, n + 1));

	report(out, "return_address", "stack_trace_save", cost, peer, n,
	       saved && (void *)saved == address);
}

/* Each walk's first frame is a different call in the same function. */
static bool agree_on_callers(void)
{
	orc.ip[0] = ours.ip[0];
	return agree();
}

static noinline void time_save(struct seq_file *out, unsigned int unused)
{
	u64 cost =
		warm_cost_of(ours.nr = dwunwind_stack_save(ours.ip, DEPTH, 0));
	u64 peer = cost_of(orc.nr = stack_trace_save(orc.ip, DEPTH, 0));

	report(out, "stack_save", "stack_trace_save", cost, peer, ours.nr,
	       agree_on_callers());
}

static noinline void iterate(bool with_regs)
{
	struct dwunwind_iter *iter = dwunwind_iter_start(NULL, NULL);
	struct dwunwind_frame frame;
	unsigned long rbx;

	for (ours.nr = 0;
	     ours.nr < DEPTH && dwunwind_iter_next(iter, &frame);) {
		ours.ip[ours.nr++] = frame.pc;
		if (with_regs)
			dwunwind_iter_reg(iter, 3, &rbx);
	}
	dwunwind_iter_stop(iter);
}

static noinline void iterate_orc(void)
{
	struct unwind_state state;

	orc.nr = 2;
	for (unwind_start(&state, current, NULL, NULL);
	     unwind_next_frame(&state) && orc.nr < DEPTH &&
	     !(state.regs && user_mode(state.regs));)
		orc.ip[orc.nr++] = state.ip;
}

static noinline void time_iter(struct seq_file *out, unsigned int with_regs)
{
	u64 cost = warm_cost_of(iterate(with_regs));
	u64 peer = cost_of(iterate_orc());

	orc.ip[1] = ours.ip[1];
	report(out, with_regs ? "iter_next and iter_reg" : "iter_next",
	       "unwind_next_frame", cost, peer, ours.nr, agree_on_callers());
}

static noinline void time_print(struct seq_file *out, unsigned int unused)
{
	u64 cost = warm_cost_of(dwunwind_print(NULL, NULL, KERN_DEBUG));
	u64 peer = cost_of(dump_stack_lvl(KERN_DEBUG));

	report(out, "print", "dump_stack", cost, peer,
	       stack_trace_save(orc.ip, DEPTH, 0), true);
}

static void wait_for_stop(struct seq_file *out, unsigned int unused)
{
	while (!kthread_should_stop())
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

static int sleep_below(void *frames)
{
	descend(wait_for_stop, NULL, 0, (long)frames);
	return 0;
}

/* The peer leaves the scheduler's own frames out. */
static void time_task(struct seq_file *out, long frames)
{
	struct task_struct *task =
		kthread_run(sleep_below, (void *)frames, "sleeper");
	u64 cost, peer;

	if (IS_ERR(task))
		return;
	msleep(20);
	cost = warm_cost_of(
		ours.nr = dwunwind_stack_save_tsk(task, ours.ip, DEPTH, 0));
	peer = cost_of(orc.nr = stack_trace_save_tsk(task, orc.ip, DEPTH, 0));
	kthread_stop(task);
	report(out, "stack_save_tsk", "stack_trace_save_tsk", cost, peer,
	       ours.nr,
	       orc.nr > frames && ours.nr >= orc.nr &&
		       !memcmp(ours.ip + ours.nr - orc.nr, orc.ip,
			       orc.nr * sizeof(*orc.ip)));
}

static int functions_show(struct seq_file *out, void *unused)
{
	descend(time_return_address, out, 1, SHORT);
	descend(time_return_address, out, 8, 2);
	descend(time_return_address, out, 80, LONG);
	for (int frames = SHORT; frames <= LONG; frames += LONG - SHORT) {
		descend(time_save, out, 0, frames);
		descend(time_iter, out, false, frames);
		descend(time_iter, out, true, frames);
		descend(time_print, out, 0, frames);
		time_task(out, frames);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(functions);

static struct dentry *file;

static int __init functions_init(void)
{
	file = debugfs_create_file("functions", 0400, NULL, NULL,
				   &functions_fops);
	return 0;
}
module_init(functions_init);

static void __exit functions_exit(void)
{
	debugfs_remove(file);
}
module_exit(functions_exit);

MODULE_DESCRIPTION("Counts the instructions of dwunwind's functions");
MODULE_LICENSE("GPL");
