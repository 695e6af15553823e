// SPDX-License-Identifier: GPL-2.0
#include "ustack/events.h"

#include <linux/mm.h>
#include <linux/tracepoint.h>

#include "compat/hook.h"
#include "ustack/work.h"

static struct tracepoint *fork_tracepoint;

static void changed(struct vm_area_struct *vma, bool is_new_code)
{
	struct mm_struct *mm = vma->vm_mm;

	/* Anything else is exec building a stack, or a process being torn down. */
	if (mm != current->mm)
		return;
	if ((is_new_code ||
	     dwu_space_has_code(mm, vma->vm_start, vma->vm_end)) &&
	    dwu_space_mark(mm, vma->vm_start, vma->vm_end))
		dwu_work_queue(current, false);
}

/* mmap(), mprotect() and exec, with mmap_lock held. */
static void notrace on_map(unsigned long ip, unsigned long parent,
			   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct vm_area_struct *vma = (void *)ftrace_regs_get_argument(fregs, 0);

	changed(vma, vma->vm_flags & VM_EXEC);
}

#ifdef CONFIG_UPROBES
/* Without this hook, unmapped code stays listed until its place is reused. */
static void notrace on_unmap(unsigned long ip, unsigned long parent,
			     struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct vm_area_struct *vma = (void *)ftrace_regs_get_argument(fregs, 0);

	if (vma->vm_flags & VM_EXEC)
		changed(vma, false);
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
	if (child->mm && child->mm != parent->mm &&
	    !dwu_space_inherit(child->mm, parent->mm))
		dwu_work_queue(child, false);
}

static struct dwu_hook hooks[] = {
	{ "exit_mmap", on_exit },
	{ "perf_event_mmap", on_map },
#ifdef CONFIG_UPROBES
	{ "uprobe_munmap", on_unmap },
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

	err = dwu_hooks_install(hooks, ARRAY_SIZE(hooks));
	if (err)
		return err;
	err = tracepoint_probe_register(fork_tracepoint, on_fork, NULL);
	if (err)
		dwu_hooks_remove(hooks, ARRAY_SIZE(hooks));
	return err;
}

void dwu_events_stop(void)
{
	tracepoint_probe_unregister(fork_tracepoint, on_fork, NULL);
	dwu_hooks_remove(hooks, ARRAY_SIZE(hooks));
	tracepoint_synchronize_unregister();
}
