/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel does not export. Built in, these use the real thing. As a
 * module, they get the same answer from something that is exported.
 */
#ifndef DWU_UNEXPORTED_H
#define DWU_UNEXPORTED_H

#include <dwu_probed.h>
#include <linux/refcount.h>
#include <linux/sched/task_stack.h>

struct module;

unsigned long dwu_address_of(const char *function);
bool dwu_is_vmlinux_text(unsigned long addr);
struct module *dwu_next_module(const struct module *prev);

/*
 * try_get_task_stack() and put_task_stack(). The caller keeps preemption off in
 * between. Where stacks are freed after an RCU grace period, that is enough.
 */
#if defined(CONFIG_THREAD_INFO_IN_TASK) && !defined(DWU_HAVE_RCU_TASK_STACKS)
bool dwu_get_task_stack(struct task_struct *task);
void dwu_put_task_stack(struct task_struct *task);
void dwu_unexported_init(void);
#else
static inline bool dwu_get_task_stack(struct task_struct *task)
{
#ifdef CONFIG_THREAD_INFO_IN_TASK
	return refcount_read(&task->stack_refcount);
#else
	return true;
#endif
}

static inline void dwu_put_task_stack(struct task_struct *task)
{
}

static inline void dwu_unexported_init(void)
{
}
#endif

/* With CONFIG_PROVE_RCU_LIST, for_each_thread() refers to tasklist_lock. */
#define dwu_for_each_thread_rcu(process, task)                         \
	list_for_each_entry_rcu(task, &(process)->signal->thread_head, \
				thread_node)

#endif /* DWU_UNEXPORTED_H */
