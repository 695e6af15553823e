// SPDX-License-Identifier: GPL-2.0
/*
 * Notices threads that die of a crash or of the OOM killer. The hooks are at the
 * start of an exit: the signal's lock has been dropped by then, any core has
 * been dumped, and the memory is still there. The thread takes its own stack,
 * and a worker prints it, since a console can be slow.
 */
#include "front/crash.h"

#include <linux/oom.h>
#include <linux/vmalloc.h>

#include "common/switch.h"
#include "compat/hook.h"
#include "front/obituary.h"
#include "ustack/fetch.h"
#include "ustack/work.h"

#define NR_SLOTS 12
#define STACKS_PER_MINUTE 20
/* Besides the main thread, and the one whose allocation failed */
#define MAX_VICTIM_THREADS 8
#define SIGNAL_BITS 0x7f

enum omission {
	TOO_MANY_STACKS,
	TOO_MANY_THREADS,
	NO_SLOT,
};

/* Set while the hooks are in place. Each slot is free, being filled, or full. */
static struct dwu_obituary *slots;
static unsigned long taken, full;
/* A bit for each &enum omission that the log has yet to tell of */
static unsigned long omissions;

static pid_t last_allocator;

static struct {
	raw_spinlock_t lock;
	unsigned long minute_ends;
	unsigned int nr_stacks;
	pid_t victim;
	unsigned int nr_threads;
} limits = { __RAW_SPIN_LOCK_UNLOCKED(limits.lock) };

static void print_all(struct work_struct *work)
{
	unsigned int i;

	for_each_set_bit(i, &full, NR_SLOTS) {
		/* Pairs with the barrier in note_death(). */
		if (!test_and_clear_bit(i, &full))
			continue;
		dwu_obituary_print(&slots[i]);
		clear_bit_unlock(i, &taken);
	}
	if (test_and_clear_bit(TOO_MANY_THREADS, &omissions))
		pr_info("the OOM victim's other threads are left out\n");
	if (test_and_clear_bit(NO_SLOT, &omissions))
		pr_info("too many threads died at once; some are left out\n");
	if (test_and_clear_bit(TOO_MANY_STACKS, &omissions))
		pr_info("%d stacks in a minute; the rest of that minute's are left out\n",
			STACKS_PER_MINUTE);
}

static DECLARE_WORK(printer, print_all);

static int omit(enum omission why)
{
	set_bit(why, &omissions);
	queue_work(system_unbound_wq, &printer);
	return -1;
}

/* Returns a slot, or -1. Each limit is told of only when it is first exceeded. */
static int admit(bool is_victim)
{
	if (time_after(jiffies, limits.minute_ends)) {
		limits.minute_ends = jiffies + 60 * HZ;
		limits.nr_stacks = 0;
	}
	if (limits.nr_stacks > STACKS_PER_MINUTE)
		return -1;

	if (is_victim && !thread_group_leader(current) &&
	    current->pid != READ_ONCE(last_allocator)) {
		if (limits.victim != current->tgid)
			limits.nr_threads = 0;
		limits.victim = current->tgid;
		if (limits.nr_threads++ == MAX_VICTIM_THREADS)
			return omit(TOO_MANY_THREADS);
		if (limits.nr_threads > MAX_VICTIM_THREADS)
			return -1;
	}
	if (limits.nr_stacks++ == STACKS_PER_MINUTE)
		return omit(TOO_MANY_STACKS);

	for (int i = 0; i < NR_SLOTS; i++)
		if (!test_and_set_bit_lock(i, &taken))
			return i;
	return omit(NO_SLOT);
}

static void note_death(int signal)
{
	int slot;

	if (irqs_disabled() || !dwu_is_user_thread(current))
		return;
	raw_spin_lock(&limits.lock);
	slot = admit(signal == SIGKILL);
	raw_spin_unlock(&limits.lock);
	if (slot < 0)
		return;

	dwu_obituary_take(&slots[slot], signal);
	/* Whoever sees the bit sees the slot's contents. */
	smp_mb__before_atomic();
	set_bit(slot, &full);
	queue_work(system_unbound_wq, &printer);
}

/* An exit's code is a signal's number, or a status in the higher bits. */
static int signal_of(struct ftrace_regs *fregs)
{
	return ftrace_regs_get_argument(fregs, 0) & SIGNAL_BITS;
}

/* Only the thread that has taken the signal gives it here; the others, SIGKILL. */
static void notrace on_group_exit(unsigned long ip, unsigned long parent,
				  struct ftrace_ops *ops,
				  struct ftrace_regs *fregs)
{
	int signal = signal_of(fregs);

	if (current->flags & PF_SIGNALED && signal &&
	    sig_kernel_coredump(signal))
		note_death(signal);
}

/*
 * The OOM killer sends the signal a few instructions before it marks its victim.
 * Meanwhile it has a thread of the victim locked, which is mostly the main one.
 */
static bool is_oom_victim(void)
{
	struct task_struct *leader = current->group_leader;

	for (int i = 0; i < 1000 && !READ_ONCE(current->signal->oom_mm); i++) {
		if (spin_trylock(&leader->alloc_lock)) {
			task_unlock(leader);
			break;
		}
		cpu_relax();
	}
	return tsk_is_oom_victim(current);
}

static void notrace on_exit(unsigned long ip, unsigned long parent,
			    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	int signal = signal_of(fregs);

	/* seccomp can end a thread without sending it the signal. */
	if ((signal == SIGSYS && !(current->flags & PF_SIGNALED)) ||
	    (signal == SIGKILL && is_oom_victim()))
		note_death(signal);
}

static void notrace on_oom(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	WRITE_ONCE(last_allocator, current->pid);
}

static struct dwu_hook hooks[] = {
	{ "do_group_exit", on_group_exit },
	{ "do_exit", on_exit },
	{ "out_of_memory", on_oom },
};

static void release(void)
{
	flush_work(&printer);
	vfree(slots);
	dwu_fetch_stop();
}

static int attach(void)
{
	int err = dwu_fetch_start();

	if (err)
		return err;
	limits.minute_ends = jiffies - 1;
	limits.victim = 0;
	slots = vmalloc(NR_SLOTS * sizeof(*slots));
	err = slots ? dwu_hooks_install(hooks, ARRAY_SIZE(hooks)) : -ENOMEM;
	if (err)
		release();
	return err;
}

static void detach(void)
{
	dwu_hooks_remove(hooks, ARRAY_SIZE(hooks));
	/* When we are built in, ftrace does not wait for the callbacks. */
	synchronize_rcu_tasks();
	release();
}

static struct dwu_switch crash_stacks = { false, attach, detach };
module_param_cb(crash_stacks, &dwu_switch_ops, &crash_stacks, 0644);
MODULE_PARM_DESC(
	crash_stacks,
	"Log the user stack of a thread that crashes or is OOM-killed (default: N)");

int __init dwu_crash_init(void)
{
	int err = dwu_untracked_init();

	if (err)
		return err;
	err = dwu_switch_start(&crash_stacks);
	if (err)
		dwu_untracked_exit();
	return err;
}

void dwu_crash_exit(void)
{
	dwu_switch_stop(&crash_stacks);
	dwu_untracked_exit();
}
