// SPDX-License-Identifier: GPL-2.0
/*
 * ptrace_may_access() is not exported, and a copy would miss the security
 * modules. A read of "personality" makes the same call as one of "stack" does,
 * under the lock that keeps exec out, and does next to nothing else.
 */
#include "compat/ptrace.h"

#include <linux/magic.h>
#include <linux/pid.h>
#include <linux/proc_fs.h>
#include <linux/sched.h>

struct task_struct *dwu_get_proc_task(struct file *file)
{
	const struct dentry *dentry = file->f_path.dentry;
	struct super_block *sb = dentry->d_sb;
	struct task_struct *task;
	pid_t tid;

	/* Nothing in procfs is ever renamed, so the names are stable. */
	if (sb->s_magic != PROC_SUPER_MAGIC ||
	    strcmp(dentry->d_name.name, "personality") ||
	    kstrtoint(dentry->d_parent->d_name.name, 10, &tid))
		return ERR_PTR(-EBADF);

	rcu_read_lock();
	task = get_pid_task(find_pid_ns(tid, proc_pid_ns(sb)), PIDTYPE_PID);
	rcu_read_unlock();
	return task ?: ERR_PTR(-ESRCH);
}

int dwu_may_trace(struct file *file, char __user *scratch)
{
	/* At offset 0, a seq_file drops what it has buffered. */
	loff_t offset = 0;
	ssize_t size;
	char byte;

	/* kernel_read() refuses a file that has the older method. */
	if (file->f_op->read)
		size = file->f_op->read(file, scratch, 1, &offset);
	else
		size = kernel_read(file, &byte, 1, &offset);
	return size == 1 ? 0 : size ?: -EPERM;
}
