// SPDX-License-Identifier: GPL-2.0
/*
 * perf and BPF take the callchain buffers for as long as they collect stacks. The
 * first to get them is held up until the running processes have their tables.
 * Tracking ends once nothing holds the buffers. ftrace never says when it is
 * done, so its samples keep tracking on instead.
 */
#include "ustack/session.h"

#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "compat/callchain.h"
#include "compat/hook.h"
#include "ustack/background.h"
#include "ustack/events.h"
#include "ustack/fetch.h"
#include "ustack/refresh.h"
#include "ustack/reserve.h"
#include "ustack/space.h"
#include "ustack/tables.h"
#include "ustack/transit.h"
#include "ustack/ustack.h"

/* perf opens and closes events many times as it starts. */
#define GRACE HZ
/* How long we wait for ftrace's next sample. */
#define LEASE (60 * HZ)
/* The longest that one start of tracking holds profilers up. */
#define MAX_WAIT (7 * HZ / 4)
#define RETRY_INTERVAL (10 * HZ)

/* The task that last asked for something on this CPU, and when. @func is its work. */
struct request {
	struct irq_work work;
	unsigned long jiffy;
	pid_t pid;
	bool is_profiler;
	task_work_func_t func;
};

static void manage(struct work_struct *work);

/* Something has got the buffers, and has not been found to be gone. */
static bool has_profiler;
/* Events have been opened or closed since @has_profiler was last checked. */
static bool needs_check;
static unsigned long last_put;
/* When profilers stop waiting for this start of tracking; 0 if none waits. */
static unsigned long wait_end;
static unsigned long lease_end;
/* A new profiler has nothing to wait for. Only the manager writes this. */
static bool is_ready;
static bool is_stopping;

/* The manager turns tracking on and off. */
static DECLARE_DELAYED_WORK(manager, manage);
static DECLARE_WAIT_QUEUE_HEAD(manager_ran);
static DEFINE_PER_CPU(struct request, requests);
static DEFINE_PER_CPU(struct request, work_requests);

/* For any context. It seldom writes, as every CPU may be calling it. */
void dwu_session_renew_lease(void)
{
	if (time_before(READ_ONCE(lease_end), jiffies + LEASE - GRACE))
		WRITE_ONCE(lease_end, jiffies + LEASE);
}

static bool is_wanted(void)
{
	return !READ_ONCE(is_stopping) &&
	       (READ_ONCE(has_profiler) ||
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

static void for_all_processes(void (*refresh)(struct task_struct *task))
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
			refresh(task);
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
	/* What one process or file can delay comes last. */
	for_all_processes(dwu_refresh_map);
	for_all_processes(dwu_refresh_small_tables);
	for_all_processes(dwu_refresh_large_tables);
}

/* Tables stay, for the next profile. Returns false if that has begun meanwhile. */
static bool stop_tracking(void)
{
	dwu_spaces_enable(false);
	return dwu_events_stop(is_wanted);
}

static void check_for_profilers(void)
{
	int held;

	WRITE_ONCE(needs_check, false);
	/* A profiler that comes from now on sets it again. */
	smp_store_mb(has_profiler, false);
	held = dwu_callchain_buffers_are_held();
	if (held)
		WRITE_ONCE(has_profiler, true);
	if (held < 0)
		WRITE_ONCE(needs_check, true);
}

static void manage(struct work_struct *work)
{
	bool was_on = dwu_spaces_are_enabled(), is_sampled = has_new_walks();
	bool has_settled = !time_in_range_open(jiffies, READ_ONCE(last_put),
					       READ_ONCE(last_put) + GRACE);
	bool wanted;

	if (READ_ONCE(is_stopping))
		return;
	if (READ_ONCE(is_ready) && has_settled && READ_ONCE(needs_check))
		check_for_profilers();

	WRITE_ONCE(is_ready, false);
	/* Pairs with wake_manager(): it waits for our next run, or we see it. */
	smp_mb();
	wanted = is_wanted() || (is_sampled && was_on);
	if (!wanted && was_on)
		wanted = !stop_tracking();
	if (wanted && !dwu_spaces_are_enabled())
		start_tracking();
	WRITE_ONCE(is_ready, wanted);
	if (wanted)
		WRITE_ONCE(wait_end, 0);
	wake_up_all(&manager_ran);

	if (wanted && !dwu_spaces_are_enabled())
		mod_delayed_work(system_unbound_wq, &manager, RETRY_INTERVAL);
	else if (wanted && (!READ_ONCE(has_profiler) || READ_ONCE(needs_check)))
		queue_delayed_work(system_unbound_wq, &manager, GRACE);
}

/*
 * The caller has just made is_wanted() true. Returns the jiffies for which a
 * profiler should wait. perf opens many events, and they share one wait.
 */
static long wake_manager(void)
{
	unsigned long end = (jiffies + MAX_WAIT) ?: 1;

	/* Pairs with manage(). */
	smp_mb();
	if (READ_ONCE(is_ready)) {
		queue_delayed_work(system_unbound_wq, &manager, GRACE);
		return 0;
	}
	end = cmpxchg(&wait_end, 0, end) ?: end;
	mod_delayed_work(system_unbound_wq, &manager, 0);
	return max_t(long, end - jiffies, 0);
}

/* It may be gone again already, hence the check. */
static long profiler_came(void)
{
	WRITE_ONCE(has_profiler, true);
	/* Pairs with check_for_profilers(). */
	smp_wmb();
	WRITE_ONCE(needs_check, true);
	return wake_manager();
}

static void wait_until_ready(long timeout)
{
	wait_event_killable_timeout(
		manager_ran, READ_ONCE(is_ready) || READ_ONCE(is_stopping),
		timeout);
}

/* If the system call has failed, its caller does not have the buffers. */
static void after_get(struct callback_head *head)
{
	if (!(current->flags & PF_EXITING) &&
	    !syscall_get_error(current, task_pt_regs(current)))
		wait_until_ready(profiler_came());
	dwu_work_done(container_of(head, struct dwu_work, head));
}

static void after_option(struct callback_head *head)
{
	wait_until_ready(wake_manager());
	dwu_work_done(container_of(head, struct dwu_work, head));
}

static void notrace on_get(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	if (current_work() != &manager.work &&
	    !dwu_work_queue(current, after_get, false))
		profiler_came();
}

static void notrace on_put(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	if (current_work() == &manager.work)
		return;
	WRITE_ONCE(last_put, jiffies);
	WRITE_ONCE(needs_check, true);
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
	if (request->func) {
		if (task)
			dwu_work_queue(task, request->func, false);
	} else if (request->is_profiler) {
		request->is_profiler = false;
		if (!task || !dwu_work_queue(task, after_option, false))
			wake_manager();
	} else if (!dwu_spaces_are_enabled()) {
		/* A profiler that is older than this module. */
		if (!READ_ONCE(has_profiler))
			profiler_came();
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

/* Has the current task call @func, as dwu_work_queue() does, but from any context. */
void dwu_session_request_work(task_work_func_t func)
{
	struct request *request = this_cpu_ptr(&work_requests);

	request->func = func;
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

static struct dwu_hook hooks[] = {
	{ "put_callchain_buffers", on_put },
	{ "get_callchain_buffers", on_get },
};

/* The tracer cannot trace itself, so these are kprobes. */
static struct kprobe option_probes[2];

/* Without these probes, ftrace's first sample starts tracking. */
static void watch_ftrace(void)
{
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

static void unwatch_ftrace(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(option_probes); i++)
		if (option_probes[i].addr)
			unregister_kprobe(&option_probes[i]);
}

int dwu_user_start(void)
{
	int err = dwu_tables_start();
	unsigned int cpu;

	if (err)
		return err;
	for_each_possible_cpu(cpu) {
		per_cpu(requests, cpu).work = IRQ_WORK_INIT_HARD(serve_request);
		per_cpu(work_requests, cpu).work =
			IRQ_WORK_INIT_HARD(serve_request);
	}
	has_profiler = false;
	wait_end = 0;
	lease_end = jiffies;
	is_ready = false;
	is_stopping = false;
	dwu_spaces_init();

	err = dwu_fetch_start();
	if (err)
		goto err_tables;
	err = dwu_background_start();
	if (err)
		goto err_fetch;
	err = dwu_callchain_buffers_watch();
	if (err)
		goto err_background;
	dwu_reserve_start(
		max(sizeof(struct dwu_space), sizeof(struct dwu_work)));
	err = dwu_hooks_install(hooks, ARRAY_SIZE(hooks));
	if (err)
		goto err_reserve;
	dwu_nmi_watch(true);
	watch_ftrace();
	return 0;

err_reserve:
	/* The hook on puts may have run. */
	cancel_delayed_work_sync(&manager);
	dwu_reserve_stop();
	dwu_callchain_buffers_unwatch();
err_background:
	dwu_background_stop();
err_fetch:
	dwu_fetch_stop();
err_tables:
	dwu_tables_stop();
	return err;
}

/* No user walk is running, and none will start. */
void dwu_user_stop(void)
{
	task_work_func_t requested = NULL;
	unsigned int cpu;

	unwatch_ftrace();
	dwu_nmi_watch(false);
	dwu_hooks_remove(hooks, ARRAY_SIZE(hooks));
	for_each_possible_cpu(cpu) {
		irq_work_sync(&per_cpu(requests, cpu).work);
		irq_work_sync(&per_cpu(work_requests, cpu).work);
		requested = per_cpu(work_requests, cpu).func ?: requested;
	}

	WRITE_ONCE(is_stopping, true);
	wake_up_all(&manager_ran);
	cancel_delayed_work_sync(&manager);
	if (dwu_spaces_are_enabled())
		stop_tracking();

	/* Work that is running gives up, now that tracking is off. */
	while (dwu_work_is_pending()) {
		dwu_work_cancel(dwu_task_work_stub);
		dwu_work_cancel(after_get);
		dwu_work_cancel(after_option);
		if (requested)
			dwu_work_cancel(requested);
		msleep(20);
	}
	/* Some of that work wakes the manager, which now does nothing. */
	cancel_delayed_work_sync(&manager);
	dwu_callchain_buffers_unwatch();
	/* Let the last few instructions of the last work run. */
	synchronize_rcu_tasks();
	dwu_background_stop();
	dwu_fetch_stop();
	dwu_reserve_stop();

	/* RCU frees the mappings, which hold the files, and then the files. */
	dwu_tables_stop();
	rcu_barrier();
	dwu_files_clear();
	rcu_barrier();
}
