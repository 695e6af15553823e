// SPDX-License-Identifier: GPL-2.0
/* Counts the instructions of samples. Every file in debugfs is one JSON object. */
#include <linux/kprobes.h>

#include "meter.h"

/* One of the first few samples at a PC also has its CFI checked, once. */
#define USER_WALKS 8

typedef void hook_t(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs);

static unsigned long kernel_hook, user_hook, period, depth;
static char *function;
module_param(kernel_hook, ulong, 0);
MODULE_PARM_DESC(kernel_hook, "The address of perf_callchain_kernel()");
module_param(user_hook, ulong, 0);
MODULE_PARM_DESC(user_hook, "The address of perf_callchain_user()");
module_param(function, charp, 0);
MODULE_PARM_DESC(function, "Walk when a task named \"load\" first calls this");
module_param(depth, ulong, 0);
MODULE_PARM_DESC(depth, "... from a stack of at least so many frames");
module_param(period, ulong, 0);
MODULE_PARM_DESC(period, "Take a sample after each so many instructions");

static struct {
	u64 ours[WALKS], orc, frames;
	bool same;
} probed;

static struct {
	u64 count, differing, worst, worst_frames;
	u64 kernel, orc, kernel_frames, user, user_frames, user_count,
		user_worst;
} sampled;

static noinline void walk_orc(struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned int count = 0;

	orc.ip[count++] = regs->ip;
	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && count < DEPTH; unwind_next_frame(&state)) {
		if (state.regs && user_mode(state.regs))
			break;
		orc.ip[count++] = state.ip;
	}
	orc.nr = count;
}

/* Calls what perf calls, so that ftrace's redirection is counted too. */
static u64 call_hook(unsigned long hook, struct pt_regs *regs)
{
	struct perf_callchain_entry_ctx ctx = {
		.entry = (struct perf_callchain_entry *)&ours,
		.max_stack = DEPTH,
	};

	ours.nr = 0;
	return cost_of(((hook_t *)hook)(&ctx, regs));
}

static int on_call(struct kprobe *probe, struct pt_regs *regs)
{
	if (probed.frames || strcmp(current->comm, "load"))
		return 0;
	probed.orc = cost_of(walk_orc(regs));
	if (orc.nr < depth)
		return 0;
	for (int i = 0; i < WALKS; i++)
		probed.ours[i] = cost_of(ours.nr = dwunwind_stack_save_regs(
						 regs, ours.ip, DEPTH, 0));
	probed.frames = ours.nr;
	probed.same = agree();
	return 0;
}

static int probed_show(struct seq_file *out, void *unused)
{
	seq_printf(out, "{\"cold\": %llu, \"warm\": %llu, \"orc\": %llu, ",
		   probed.ours[0], probed.ours[WALKS - 1], probed.orc);
	seq_printf(out, "\"frames\": %llu, \"same\": %d}\n", probed.frames,
		   probed.same);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(probed);

static void on_sample(struct perf_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	u64 kernel = 0, user = 0, frames = 0;

	if (!user_mode(regs)) {
		kernel = call_hook(kernel_hook, regs);
		frames = ours.nr;
		sampled.kernel += kernel;
		sampled.kernel_frames += ours.nr;
		sampled.orc += cost_of(walk_orc(regs));
		sampled.differing += !agree();
	}
	if (current->mm && !(current->flags & PF_KTHREAD)) {
		user = call_hook(user_hook, task_pt_regs(current));
		frames += ours.nr;
		sampled.user += user;
		sampled.user_count++;
		sampled.user_worst = max(sampled.user_worst, user);
		sampled.user_frames += ours.nr;
	}
	sampled.count++;
	if (kernel + user > sampled.worst) {
		sampled.worst = kernel + user;
		sampled.worst_frames = frames;
	}
}

static int sampled_show(struct seq_file *out, void *unused)
{
#define SHOW(field) seq_printf(out, "\"" #field "\": %llu, ", sampled.field)
	seq_putc(out, '{');
	SHOW(differing);
	SHOW(worst);
	SHOW(worst_frames);
	SHOW(kernel);
	SHOW(orc);
	SHOW(kernel_frames);
	SHOW(user);
	SHOW(user_frames);
	SHOW(user_count);
	SHOW(user_worst);
	seq_printf(out, "\"count\": %llu}\n", sampled.count);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(sampled);

/* The reader's own user stack, as words: three costs, then a struct stack. */
static ssize_t user_read(struct file *file, char __user *to, size_t size,
			 loff_t *unused)
{
	u64 first = call_hook(user_hook, task_pt_regs(current)), last;
	u64 untracked =
		cost_of(orc.nr = dwunwind_stack_save_user(orc.ip, DEPTH));
	struct perf_callchain_entry_ctx ctx = {
		.entry = (struct perf_callchain_entry *)&ours,
		.max_stack = DEPTH,
	};

	/* With interrupts on, a walk has the time to learn all that it needs. */
	ours.nr = 0;
	((hook_t *)user_hook)(&ctx, task_pt_regs(current));
	for (int i = 1; i < USER_WALKS; i++)
		last = call_hook(user_hook, task_pt_regs(current));
	if (size < 3 * sizeof(u64) + sizeof(ours) || !agree())
		return -EINVAL;
	if (put_user(first, (u64 __user *)to) ||
	    put_user(last, (u64 __user *)to + 1) ||
	    put_user(untracked, (u64 __user *)to + 2) ||
	    copy_to_user((u64 __user *)to + 3, &ours, sizeof(ours)))
		return -EFAULT;
	return size;
}

static const struct file_operations user_fops = {
	.owner = THIS_MODULE,
	.read = user_read,
};

static struct kprobe probe = { .pre_handler = on_call };
static struct perf_event *event;
static struct dentry *directory;

static int __init meter_init(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_idle = true,
	};
	int err = 0;

	if (function) {
		probe.symbol_name = function;
		err = register_kprobe(&probe);
	} else if (period) {
		event = perf_event_create_kernel_counter(&attr, 0, NULL,
							 on_sample, NULL);
		err = PTR_ERR_OR_ZERO(event);
	}
	if (err)
		return err;

	directory = debugfs_create_dir("meter", NULL);
	debugfs_create_file("probed", 0400, directory, NULL, &probed_fops);
	debugfs_create_file("sampled", 0400, directory, NULL, &sampled_fops);
	debugfs_create_file("user", 0400, directory, NULL, &user_fops);
	return 0;
}
module_init(meter_init);

static void __exit meter_exit(void)
{
	debugfs_remove(directory);
	if (function)
		unregister_kprobe(&probe);
	if (event)
		perf_event_release_kernel(event);
}
module_exit(meter_exit);

MODULE_DESCRIPTION("Counts the instructions of stack walks");
MODULE_LICENSE("GPL");
