// SPDX-License-Identifier: GPL-2.0
/*
 * perf and BPF take the callchain buffers for as long as they collect stacks,
 * and we count those who got them. The first is held up until the running
 * processes have their tables. ftrace, and a profiler that is older than this
 * module, never say when they are done. Their samples keep tracking on instead.
 */
#include "ustack/session.h"

#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/pid_namespace.h>

#include "compat/hook.h"
#include "ustack/background.h"
#include "ustack/events.h"
#include "ustack/refresh.h"
#include "ustack/reserve.h"
#include "ustack/space.h"
#include "ustack/tables.h"
#include "ustack/transit.h"
#include "ustack/ustack.h"

/* perf opens and closes events many times as it starts. */
#define GRACE HZ
/* How long we wait for the next sample of a profiler that we have not counted. */
#define LEASE (60 * HZ)
#define MAX_WAIT (15 * HZ)
#define RETRY_INTERVAL (10 * HZ)

/* The task that last asked for something on this CPU, and when. */
struct request {
	struct irq_work work;
	unsigned long jiffy;
	pid_t pid;
	bool is_profiler;
};

static void manage(struct work_struct *work);

static atomic_t nr_profilers;
static unsigned long lease_end;
/* A new profiler has nothing to wait for. Only the manager writes this. */
static bool is_ready;
static bool is_stopping;

/* The manager turns tracking on and off. */
static DECLARE_DELAYED_WORK(manager, manage);
static DECLARE_WAIT_QUEUE_HEAD(manager_ran);
static DEFINE_PER_CPU(struct request, requests);

/* For any context. It seldom writes, as every CPU may be calling it. */
void dwu_session_renew_lease(void)
{
	if (time_before(READ_ONCE(lease_end), jiffies + LEASE - GRACE))
		WRITE_ONCE(lease_end, jiffies + LEASE);
}

static bool is_wanted(void)
{
	return !READ_ONCE(is_stopping) &&
	       (atomic_read(&nr_profilers) ||
		time_before(jiffies, READ_ONCE(lease_end)));
}

static bool has_new_walks(void)
{
	static unsigned long last_nr_walks;
	unsigned long nr_walks = 0;
	struct dwu_counts sum;

	dwu_counts_sum(DWU_USER, &sum);
	for (unsigned int i = 0; i < DWU_NR_ENDS; i++)
		nr_walks += sum.ends[i];
	return xchg(&last_nr_walks, nr_walks) != nr_walks;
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

static void refresh_all(void)
{
	for (int nr = 1; !READ_ONCE(is_stopping); nr++) {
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
			dwu_refresh_from_outside(task);
			put_task_struct(task);
		}
		cond_resched();
	}
}

static void start_tracking(void)
{
	if (dwu_events_start())
		return;
	dwu_transit_find_signal_code();
	dwu_spaces_enable(true);
	refresh_all();
}

/* Tables stay, for the next profile. */
static void stop_tracking(void)
{
	dwu_spaces_enable(false);
	dwu_events_stop();
}

static void manage(struct work_struct *work)
{
	bool is_sampled = has_new_walks(), wanted;

	WRITE_ONCE(is_ready, false);
	/* Pairs with profiler_came(): it waits for our next run, or we see it. */
	smp_mb();
	wanted = is_wanted() || (is_sampled && dwu_spaces_are_enabled());
	if (wanted && !dwu_spaces_are_enabled())
		start_tracking();
	else if (!wanted && dwu_spaces_are_enabled())
		stop_tracking();
	WRITE_ONCE(is_ready, wanted);
	wake_up_all(&manager_ran);

	if (wanted && !dwu_spaces_are_enabled())
		mod_delayed_work(system_unbound_wq, &manager, RETRY_INTERVAL);
	else if (wanted && !atomic_read(&nr_profilers))
		queue_delayed_work(system_unbound_wq, &manager, GRACE);
}

static void wait_until_ready(struct callback_head *head)
{
	if (!(current->flags & PF_EXITING))
		wait_event_killable_timeout(manager_ran,
					    READ_ONCE(is_ready) || !is_wanted(),
					    MAX_WAIT);
	dwu_work_done(container_of(head, struct dwu_work, head));
}

/* @task has just made is_wanted() true. */
static void profiler_came(struct task_struct *task)
{
	/* Pairs with manage(). */
	smp_mb();
	if (READ_ONCE(is_ready))
		return;
	mod_delayed_work(system_unbound_wq, &manager, 0);
	dwu_work_queue(task, wait_until_ready, false);
}

/* Whoever fails to get the buffers will not put them. */
static int after_get(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (!(int)regs_return_value(regs)) {
		atomic_inc(&nr_profilers);
		profiler_came(current);
	}
	return 0;
}

/* For want of after_get(). A failure then keeps tracking on, at no other cost. */
static void notrace on_get(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	atomic_inc(&nr_profilers);
	profiler_came(current);
}

static void notrace on_put(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	int left = atomic_dec_if_positive(&nr_profilers);

	/* This profiler started before the module was loaded, and had the lease. */
	if (left < 0)
		WRITE_ONCE(lease_end, jiffies);
	if (left <= 0)
		queue_delayed_work(system_unbound_wq, &manager, GRACE);
}

/* After a sample at a context switch, the task that asked is not current. */
static void serve_request(struct irq_work *work)
{
	struct request *request = container_of(work, struct request, work);
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(READ_ONCE(request->pid), &init_pid_ns),
			PIDTYPE_PID);
	if (request->is_profiler) {
		request->is_profiler = false;
		if (task)
			profiler_came(task);
	} else if (!dwu_spaces_are_enabled()) {
		if (!atomic_read(&nr_profilers))
			dwu_session_renew_lease();
		queue_delayed_work(system_unbound_wq, &manager, 0);
	} else if (task) {
		dwu_refresh_queue(task, false);
	}
	rcu_read_unlock();
}

static void send_request(struct request *request)
{
	request->jiffy = jiffies;
	WRITE_ONCE(request->pid, current->pid);
	irq_work_queue(&request->work);
}

/*
 * Asks for a refresh of the current task. For any context, with preemption off.
 * The interrupt that serves it may itself be sampled, hence the limit.
 */
void dwu_session_request_refresh(void)
{
	struct request *request = this_cpu_ptr(&requests);

	if (time_after(jiffies, request->jiffy) || request->pid != current->pid)
		send_request(request);
}

static void ftrace_came(void)
{
	dwu_session_renew_lease();
	this_cpu_write(requests.is_profiler, true);
	send_request(this_cpu_ptr(&requests));
}

/* A write to a file in tracefs's options/. The option's bit number is private. */
static int on_option_file(struct kprobe *probe, struct pt_regs *regs)
{
	const struct file *file = (void *)regs_get_kernel_argument(regs, 0);
	const char __user *text =
		(void __user *)regs_get_kernel_argument(regs, 1);
	char value;

	if (!strcmp(file->f_path.dentry->d_name.name, "userstacktrace") &&
	    !copy_from_user_nofault(&value, text, 1) && value == '1')
		ftrace_came();
	return 0;
}

/* A write to trace_options. */
static int on_option_name(struct kprobe *probe, struct pt_regs *regs)
{
	const char *name = (void *)regs_get_kernel_argument(regs, 1);

	if (sysfs_streq(skip_spaces(name), "userstacktrace"))
		ftrace_came();
	return 0;
}

static struct dwu_hook put_hook = { "put_callchain_buffers", on_put };
static struct kretprobe get_probe;
/* RISC-V cannot put a probe where a traceable function begins. */
static struct dwu_hook get_hook = { "get_callchain_buffers", on_get };
static bool has_get_hook;
/* The tracer cannot trace itself, so these are kprobes. */
static struct kprobe option_probes[2];

/* Without one of these probes, a profiler's first sample starts tracking. */
static void watch_profilers(void)
{
	get_probe = (struct kretprobe){
		.kp.symbol_name = "get_callchain_buffers",
		.handler = after_get,
		.maxactive = 2 * num_possible_cpus() + 32,
	};
	if (register_kretprobe(&get_probe))
		get_probe.kp.addr = NULL;
	has_get_hook = !get_probe.kp.addr && !dwu_hooks_install(&get_hook, 1);

	option_probes[0] = (struct kprobe){
		.symbol_name = "trace_options_core_write",
		.pre_handler = on_option_file,
	};
	option_probes[1] = (struct kprobe){
		.symbol_name = "trace_set_options",
		.pre_handler = on_option_name,
	};
	for (unsigned int i = 0; i < ARRAY_SIZE(option_probes); i++)
		if (register_kprobe(&option_probes[i]))
			option_probes[i].addr = NULL;
}

static void unwatch_profilers(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(option_probes); i++)
		if (option_probes[i].addr)
			unregister_kprobe(&option_probes[i]);
	if (get_probe.kp.addr)
		unregister_kretprobe(&get_probe);
	if (has_get_hook)
		dwu_hooks_remove(&get_hook, 1);
}

int dwu_user_start(void)
{
	int err = dwu_tables_start();
	unsigned int cpu;

	if (err)
		return err;
	for_each_possible_cpu(cpu)
		per_cpu(requests, cpu).work = IRQ_WORK_INIT_HARD(serve_request);
	atomic_set(&nr_profilers, 0);
	lease_end = jiffies;
	is_ready = false;
	is_stopping = false;
	dwu_spaces_init();

	err = dwu_background_start();
	if (err)
		goto err_tables;
	err = dwu_hooks_install(&put_hook, 1);
	if (err)
		goto err_background;
	dwu_reserve_start(
		max(sizeof(struct dwu_space), sizeof(struct dwu_work)));
	dwu_nmi_watch(true);
	watch_profilers();
	return 0;

err_background:
	dwu_background_stop();
err_tables:
	dwu_tables_stop();
	return err;
}

/* No user walk is running, and none will start. */
void dwu_user_stop(void)
{
	unsigned int cpu;

	unwatch_profilers();
	dwu_nmi_watch(false);
	dwu_hooks_remove(&put_hook, 1);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(requests, cpu).work);

	WRITE_ONCE(is_stopping, true);
	wake_up_all(&manager_ran);
	cancel_delayed_work_sync(&manager);
	if (dwu_spaces_are_enabled())
		stop_tracking();

	/* Work that is running gives up, now that tracking is off. */
	while (dwu_work_is_pending()) {
		dwu_work_cancel(dwu_task_work_stub);
		dwu_work_cancel(wait_until_ready);
		msleep(20);
	}
	/* Let the last few instructions of the last work run. */
	synchronize_rcu_tasks();
	dwu_background_stop();
	dwu_reserve_stop();

	/* RCU frees the mappings, which hold the files, and then the files. */
	dwu_tables_stop();
	rcu_barrier();
	dwu_files_clear();
	rcu_barrier();
}
