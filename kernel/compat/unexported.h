/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel does not export. Built in, these use the real thing. As a
 * module, they get the same answer from something that is exported.
 */
#ifndef DWU_UNEXPORTED_H
#define DWU_UNEXPORTED_H

#include <linux/refcount.h>
#include <linux/sched.h>

struct module;

bool dwu_is_vmlinux_text(unsigned long addr);
struct module *dwu_next_module(const struct module *prev);

/*
 * try_get_task_stack(). The caller keeps preemption off until it has called
 * dwu_put_task_stack(). A stack is only freed after an RCU grace period, so no
 * reference is taken: dropping the last one would not be safe in an NMI.
 */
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

#endif /* DWU_UNEXPORTED_H */
