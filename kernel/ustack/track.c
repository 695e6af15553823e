// SPDX-License-Identifier: GPL-2.0
/*
 * perf and BPF announce themselves by taking the callchain buffers. The first
 * to do so is held up until the running processes have their tables. ftrace,
 * and a profiler that is older than this module, never say when they are done,
 * and so hold tracking on a lease.
 */
#include "ustack/track.h"

#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>

#include "compat/hook.h"
#include "percpu/percpu.h"
#include "ustack/account.h"
#include "ustack/events.h"
#include "ustack/ustack.h"
#include "ustack/work.h"

/* perf opens and closes events many times as it starts. */
#define GRACE HZ
/* How long an unannounced user is taken to stay after its last sample. */
#define LEASE (60 * HZ)
#define MAX_WAIT (15 * HZ)
#define RETRY_INTERVAL (10 * HZ)

struct kick {
	struct irq_work work;
	unsigned long last_jiffy;
	pid_t last_pid;
};

static void manage(struct work_struct *work);

static atomic_t announced;
static unsigned long wanted_until;
static bool stopping;

/* Only the manager changes these. */
static bool hooked;
static bool scanned;
static unsigned long retry_at;
static unsigned long last_nr_walks;

static DECLARE_DELAYED_WORK(manager, manage);
static DECLARE_WAIT_QUEUE_HEAD(progress);
static DEFINE_PER_CPU(struct kick, kicks);

static void want_for(unsigned long time)
{
	if (time_before(READ_ONCE(wanted_until), jiffies + time + GRACE / 2))
		WRITE_ONCE(wanted_until, jiffies + time + GRACE);
}

/* For each sample of an unannounced user. Any context. */
void dwu_track_extend(void)
{
	want_for(LEASE);
}

static bool is_wanted(void)
{
	return atomic_read(&announced) ||
	       time_before(jiffies, READ_ONCE(wanted_until));
}

static void wake_manager(void)
{
	mod_delayed_work(system_unbound_wq, &manager, 0);
}

static void scan_task(struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	struct dwu_snapshot *snapshot;

	if (!mm)
		return;
	snapshot = dwu_space_refresh(mm);
	if (snapshot)
		dwu_read_files(task, mm, snapshot, false);
	dwu_snapshot_put(snapshot);
	/* Tearing a process down is not our job, and can stall. */
	mmput_async(mm);
}

/* A thread stands for its process only if the leader has exited. */
static struct task_struct *get_process(struct pid *pid)
{
	struct task_struct *task = pid_task(pid, PIDTYPE_PID);

	if (!task ||
	    (!thread_group_leader(task) && READ_ONCE(task->group_leader->mm)))
		return NULL;
	return get_task_struct(task);
}

static void scan_tasks(void)
{
	for (int nr = 1; !dwu_spaces_should_quit(); nr++) {
		struct task_struct *task = NULL;
		struct pid *pid;

		rcu_read_lock();
		pid = find_ge_pid(nr, &init_pid_ns);
		if (pid) {
			nr = pid_nr(pid);
			task = get_process(pid);
		}
		rcu_read_unlock();
		if (!pid)
			break;

		if (task) {
			scan_task(task);
			put_task_struct(task);
		}
		cond_resched();
	}
}

static void activate(void)
{
	if (dwu_events_start()) {
		WRITE_ONCE(retry_at, jiffies + RETRY_INTERVAL);
		wake_up_all(&progress);
		return;
	}
	hooked = true;
	dwu_spaces_enable(true);
	wake_up_all(&progress);

	/* Ordered against dwu_user_stop() by the lock on the spaces. */
	if (!READ_ONCE(stopping))
		scan_tasks();
	WRITE_ONCE(scanned, true);
	wake_up_all(&progress);
}

/* Tables stay, for the next profile. */
static void deactivate(void)
{
	WRITE_ONCE(scanned, false);
	dwu_spaces_enable(false);
	if (hooked)
		dwu_events_stop();
	hooked = false;
}

static bool is_backing_off(void)
{
	return time_before(jiffies, READ_ONCE(retry_at));
}

static bool has_new_walks(void)
{
	unsigned long nr_walks = 0;
	struct dwu_counts sum;

	dwu_counts_sum(DWU_USER, &sum);
	for (unsigned int i = 0; i < DWU_NR_ENDS; i++)
		nr_walks += sum.ends[i];
	return xchg(&last_nr_walks, nr_walks) != nr_walks;
}

static void manage(struct work_struct *work)
{
	bool sampled = has_new_walks();

	if (READ_ONCE(stopping))
		return;

	if (hooked && !sampled && !is_wanted()) {
		WRITE_ONCE(scanned, false);
		/* Pairs with on_get(): it waits, or we see it. */
		smp_mb();
		if (!is_wanted())
			deactivate();
		WRITE_ONCE(scanned, hooked);
		wake_up_all(&progress);
	}
	if (!hooked && is_wanted() && !is_backing_off())
		activate();

	if (hooked ? !atomic_read(&announced) : is_wanted())
		queue_delayed_work(system_unbound_wq, &manager, GRACE);
}

static bool need_not_wait(bool for_scan)
{
	return (for_scan ? READ_ONCE(scanned) : dwu_spaces_are_enabled()) ||
	       READ_ONCE(stopping) || is_backing_off() || !is_wanted();
}

/* Waits until tracking is on, and if @for_scan, until it has caught up. */
void dwu_track_wait(bool for_scan)
{
	wait_event_killable_timeout(progress, need_not_wait(for_scan),
				    MAX_WAIT);
}

static void notrace on_get(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	atomic_inc_return(&announced);
	if (!READ_ONCE(scanned)) {
		wake_manager();
		dwu_work_queue(current, true);
	}
}

static void notrace on_put(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	int left;

	want_for(0);
	left = atomic_dec_if_positive(&announced);
	/* That was a user from before our time, and the lease was its. */
	if (left < 0)
		WRITE_ONCE(wanted_until, jiffies + GRACE);
	if (left <= 0)
		queue_delayed_work(system_unbound_wq, &manager, GRACE);
}

static struct dwu_hook hooks[] = {
	{ "put_callchain_buffers", on_put },
	{ "get_callchain_buffers", on_get },
};

static void on_kick(struct irq_work *work)
{
	if (!dwu_spaces_are_enabled()) {
		if (!atomic_read(&announced))
			dwu_track_extend();
		wake_manager();
	}
	if (current->mm && dwu_space_suspect(current->mm))
		dwu_work_queue(current, false);
}

/*
 * Asks for the current task's snapshot and tables to be seen to. Any context,
 * with preemption off. The interrupt may itself be traced, hence the limit.
 */
void dwu_track_kick(void)
{
	struct kick *kick = this_cpu_ptr(&kicks);

	if (time_before_eq(jiffies, kick->last_jiffy) &&
	    kick->last_pid == current->pid)
		return;
	kick->last_jiffy = jiffies;
	kick->last_pid = current->pid;
	irq_work_queue(&kick->work);
}

/*
 * Any tracing option may be userstacktrace: the bit's number is private, and so
 * we start in any case. The tracer cannot trace itself, hence the kprobe.
 */
static int on_trace_option(struct kprobe *probe, struct pt_regs *regs)
{
	dwu_track_extend();
	dwu_track_kick();
	return 0;
}

static struct kprobe trace_option_probe;

/* Without it, only ftrace's first sample is lost. */
static void watch_trace_options(void)
{
	trace_option_probe = (struct kprobe){
		.symbol_name = "set_tracer_flag",
		.pre_handler = on_trace_option,
	};
	if (register_kprobe(&trace_option_probe))
		trace_option_probe.addr = NULL;
}

static void wind_down(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(kicks, cpu).work);

	/* First tell a scan, and the tasks that wait for it, to give up. */
	WRITE_ONCE(stopping, true);
	dwu_spaces_enable(false);
	wake_up_all(&progress);
	cancel_delayed_work_sync(&manager);
	deactivate();

	dwu_work_stop();
	dwu_spaces_deinit();
	dwu_accounts_stop();
	dwu_files_clear();
}

int dwu_user_start(void)
{
	int err = dwu_accounts_start();
	unsigned int cpu;

	if (err)
		return err;
	for_each_possible_cpu(cpu)
		per_cpu(kicks, cpu).work = IRQ_WORK_INIT_HARD(on_kick);
	atomic_set(&announced, 0);
	wanted_until = jiffies;
	retry_at = jiffies;
	stopping = false;
	dwu_spaces_init();
	dwu_work_start();

	err = dwu_hooks_install(hooks, ARRAY_SIZE(hooks));
	if (err)
		wind_down();
	else
		watch_trace_options();
	return err;
}

/* No user walk is running, and none will start. */
void dwu_user_stop(void)
{
	if (trace_option_probe.addr)
		unregister_kprobe(&trace_option_probe);
	dwu_hooks_remove(hooks, ARRAY_SIZE(hooks));
	wind_down();
}

void dwu_user_show(struct seq_file *out)
{
	seq_printf(out, "tracking %d\n", dwu_spaces_are_enabled());
	dwu_files_show(out);
}
