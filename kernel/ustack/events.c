// SPDX-License-Identifier: GPL-2.0
#include "ustack/events.h"

#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/tracepoint.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

#include "compat/hook.h"
#include "ustack/refresh.h"
#include "ustack/space.h"
#include "ustack/tables.h"

static struct tracepoint *fork_tracepoint;
/* How many of hooks[] are installed. */
static unsigned int nr_hooks;

static bool in_mprotect(void)
{
	long nr = syscall_get_nr(current, task_pt_regs(current));

	return (nr == __NR_mprotect || nr == __NR_pkey_mprotect) &&
	       !in_compat_syscall();
}

/*
 * Is the map still right, with @old as the first mapping that @vma overlaps?
 * A JIT makes its code writable for a moment, while callers in it are on the
 * stack. Such code stays listed, so flipping it to and fro costs one lookup.
 */
static bool is_still_right(const struct dwu_mapping *old,
			   struct vm_area_struct *vma)
{
	bool covers = READ_ONCE(old->start) <= vma->vm_start &&
		      READ_ONCE(old->end) >= vma->vm_end;

	if (!in_mprotect() || old->is_hidden || dwu_vma_is_hidden(vma))
		return false;
	if (vma->vm_flags & VM_WRITE && vma->vm_file &&
	    (old->is_constant || !covers))
		return false;
	return vma->vm_flags & VM_EXEC ? covers : vma->vm_flags & VM_WRITE;
}

static void changed(struct vm_area_struct *vma, bool is_mapped)
{
	struct mm_struct *mm = vma->vm_mm;
	const struct dwu_mapping *old;
	struct dwu_space *space;

	/* Anything else is exec building a stack, or a process being torn down. */
	if (mm != current->mm)
		return;

	rcu_read_lock_sched();
	space = dwu_space_find(mm);
	old = dwu_map_first(dwu_space_map(space), vma->vm_start, vma->vm_end);
	if (old ? !is_mapped || !is_still_right(old, vma) :
		  is_mapped && dwu_vma_is_listed(vma)) {
		if (space)
			dwu_space_mark(space, vma->vm_start, vma->vm_end);
		/* No map is better than a wrong one. A sample asks for it again. */
		if (!dwu_refresh_queue(current, true))
			dwu_space_remove(mm);
	}
	rcu_read_unlock_sched();
}

/* mmap(), mprotect() and exec, with mmap_lock held. */
static void notrace on_map(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct vm_area_struct *vma = (void *)ftrace_regs_get_argument(fregs, 0);

	/* The kernel leaves VM_SHARED off unless the file is open for writing. */
	if (vma->vm_flags & VM_SHARED && vma->vm_file)
		dwu_file_may_be_written(vma);
	changed(vma, true);
}

#ifdef CONFIG_UPROBES
/* This sees only files. Other code stays listed until its place is reused. */
static void notrace on_unmap(unsigned long ip, unsigned long parent,
			     struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct vm_area_struct *vma = (void *)ftrace_regs_get_argument(fregs, 0);

	if (dwu_vma_is_listed(vma))
		changed(vma, false);
}

/* fork() is about to copy the mappings, and no other thread can change them. */
static void notrace on_copy(unsigned long ip, unsigned long parent,
			    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	rcu_read_lock_sched();
	dwu_space_inherit((void *)ftrace_regs_get_argument(fregs, 1),
			  (void *)ftrace_regs_get_argument(fregs, 0));
	rcu_read_unlock_sched();
}
#endif

static void notrace on_exit(unsigned long ip, unsigned long parent,
			    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	dwu_space_remove((void *)ftrace_regs_get_argument(fregs, 0));
}

static void on_fork(void *data, struct task_struct *parent,
		    struct task_struct *child)
{
	struct dwu_space *space;

	if (!child->mm || child->mm == parent->mm)
		return;
	rcu_read_lock_sched();
	space = dwu_space_find(child->mm);
	if (!space || READ_ONCE(space->stale.end))
		dwu_refresh_queue(child, false);
	rcu_read_unlock_sched();
}

static struct dwu_hook hooks[] = {
	{ "exit_mmap", on_exit },
	{ "perf_event_mmap", on_map },
#ifdef CONFIG_UPROBES
	{ "uprobe_munmap", on_unmap },
	{ "uprobe_dup_mmap", on_copy },
#endif
};

static void find_fork(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_process_fork"))
		fork_tracepoint = tracepoint;
}

int dwu_events_start(void)
{
	int err;

	for_each_kernel_tracepoint(find_fork, NULL);
	if (!fork_tracepoint)
		return -ENOENT;

	err = dwu_hooks_install(hooks + nr_hooks, ARRAY_SIZE(hooks) - nr_hooks);
	if (!err) {
		nr_hooks = ARRAY_SIZE(hooks);
		err = tracepoint_probe_register(fork_tracepoint, on_fork, NULL);
	}
	if (err) {
		dwu_hooks_remove(hooks, nr_hooks);
		nr_hooks = 0;
		return err;
	}
	dwu_tables_resume();
	return 0;
}

/*
 * ftrace can take most of a second to remove each hook, as on PREEMPT_RT, and a
 * new profiler must not wait for all of that. So this returns false as soon as
 * @is_wanted() is true, and the caller then has to call dwu_events_start().
 */
bool dwu_events_stop(bool (*is_wanted)(void))
{
	tracepoint_probe_unregister(fork_tracepoint, on_fork, NULL);
	tracepoint_synchronize_unregister();
	while (nr_hooks && !is_wanted())
		dwu_hooks_remove(&hooks[--nr_hooks], 1);
	return !nr_hooks;
}
