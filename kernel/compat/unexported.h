/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel does not export. Built in, these use the real thing. As a
 * module, they get the same answer from something that is exported.
 */
#ifndef DWU_UNEXPORTED_H
#define DWU_UNEXPORTED_H

#include <linux/sched/task_stack.h>

#include "compat/compat.h"

unsigned long dwu_address_of(const char *function);
struct dwu_extent dwu_extent_of(const char *name);
bool dwu_is_vmlinux_text(unsigned long addr);
struct module *dwu_next_module(const struct module *prev);

#if defined(MODULE) && defined(CONFIG_THREAD_INFO_IN_TASK)
/* Without kprobes, put_task_stack() is out of reach, and this always fails. */
bool dwu_try_get_task_stack(struct task_struct *task);
void dwu_put_task_stack(struct task_struct *task);
void dwu_unexported_init(void);
#else
#define dwu_try_get_task_stack try_get_task_stack
#define dwu_put_task_stack put_task_stack

static inline void dwu_unexported_init(void)
{
}
#endif

/* With CONFIG_PROVE_RCU_LIST, for_each_thread() refers to tasklist_lock. */
#define dwu_for_each_thread_rcu(process, task)                         \
	list_for_each_entry_rcu(task, &(process)->signal->thread_head, \
				thread_node)

#endif /* DWU_UNEXPORTED_H */
