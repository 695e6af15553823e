// SPDX-License-Identifier: GPL-2.0
/*
 * DWUNWIND_IOC_STACK: a look at a thread that is not running.
 *
 * Nothing stops the thread. Its count of context switches serves as a sequence
 * count instead: if it ran while we looked, all that we saw is thrown away. The
 * access check is within that window too, so it holds for what we saw.
 */
#include "front/thread.h"

#include <linux/file.h>
#include <linux/kallsyms.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "compat/ptrace.h"
#include "include/dwunwind.h"

#define MAX_FRAMES 128

/* One call's working space, which is too large for the stack. */
struct look {
	struct dwunwind_stack out;
	struct pt_regs pt_regs;
	struct dwu_regs regs;
	struct dwunwind_frame frames[MAX_FRAMES];
	unsigned int nr_frames;
	char line[KSYM_SYMBOL_LEN + 1];
};

/* A thread's switch is counted before it is marked as off its CPU. */
static bool is_off_cpu(const struct task_struct *task, u64 *switches)
{
	bool off = true;

	/* Finish the reads of its stack, here or in user space, first. */
	smp_rmb();
#ifdef CONFIG_SMP
	/* Pairs with the release in finish_task(). */
	off = !smp_load_acquire(&task->on_cpu);
#endif
	*switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
	return off;
}

static void get_kernel_frames(struct look *look, struct task_struct *task)
{
	struct dwunwind_iter *iter = dwunwind_iter_start(task, NULL);

	while (look->nr_frames < MAX_FRAMES &&
	       dwunwind_iter_next(iter, &look->frames[look->nr_frames]))
		look->nr_frames++;
	if (dwunwind_iter_stop(iter))
		look->out.flags |= DWUNWIND_STACK_COMPLETE;
}

/* Call with the task locked, which keeps its mm, and so its stack, in place. */
static void get_user_regs(struct look *look, struct task_struct *task)
{
	struct dwunwind_stack *out = &look->out;
	struct pt_regs *regs = &look->pt_regs;
	struct mm_struct *mm = task->mm;
	struct dwu_frame frame;

	/* Until exec has loaded the program, the registers are the old one's. */
	if (!mm || !mm->end_code)
		return;
	/* If the thread is writing these, look_at() will notice. */
	*regs = data_race(*task_pt_regs(task));
	/* The kernel's threads, and io_uring's, have an mm but never use it. */
	if (!user_mode(regs) || !user_stack_pointer(regs))
		return;
	if (IS_ENABLED(CONFIG_64BIT) && mm->task_size <= SZ_4G) {
		out->flags |= DWUNWIND_STACK_COMPAT;
		return;
	}

	out->flags |= DWUNWIND_STACK_USER;
	out->exec_id = task->self_exec_id;
	out->start_stack = mm->start_stack;
#ifdef CONFIG_ARM64_SVE
	out->vector_size = thread_get_sve_vl(&task->thread);
#endif
	dwu_arch_frame_from_regs(&frame, regs);
	out->pc = frame.pc;
	out->sp = frame.sp;
	dwu_arch_regs_from_regs(&look->regs, regs);
	out->known = look->regs.known;
	for (int i = 0; i < DWU_NR_REGS; i++)
		out->regs[i] = look->regs.r[i];
}

static int look_at(struct look *look, struct task_struct *task,
		   struct file *file, char __user *scratch)
{
	bool off = is_off_cpu(task, &look->out.switches);
	int err = dwu_may_trace(file, scratch);
	u64 switches;

	if (err || !off || task == current)
		return err ?: -EAGAIN;

	look->out.state = task_state_to_char(task);
	if (look->out.frames_size)
		get_kernel_frames(look, task);
	task_lock(task);
	get_user_regs(look, task);
	task_unlock(task);

	if (!is_off_cpu(task, &switches) || switches != look->out.switches)
		return -EAGAIN;
	return 0;
}

/* Names alone are given, so kptr_restrict and lockdown have nothing to hide. */
static int put_kernel_frames(struct look *look)
{
	char __user *to = u64_to_user_ptr(look->out.frames);
	size_t room = look->out.frames_size;
	char *line = look->line;

	if (room && put_user('\0', to))
		return -EFAULT;
	for (unsigned int i = 0; i < look->nr_frames; i++) {
		void *pc = (void *)look->frames[i].pc;
		size_t size = sizeof(look->line);

		if (look->frames[i].interrupted)
			size = scnprintf(line, size, "%pS\n", pc);
		else
			size = scnprintf(line, size, "%pB\n", pc);
		if (str_has_prefix(line, "0x"))
			size = sprintf(line, "?\n");
		if (size >= room) {
			look->out.flags &= ~DWUNWIND_STACK_COMPLETE;
			break;
		}
		if (copy_to_user(to, line, size + 1))
			return -EFAULT;
		to += size;
		room -= size;
	}
	return 0;
}

static int serve(struct look *look, struct dwunwind_stack __user *arg)
{
	struct task_struct *task;
	struct file *file;
	int err;

	if (copy_from_user(&look->out, arg, offsetofend(typeof(*arg), flags)))
		return -EFAULT;
	if (look->out.flags)
		return -EINVAL;
	file = fget(look->out.fd);
	if (!file)
		return -EBADF;

	task = dwu_get_proc_task(file);
	err = PTR_ERR_OR_ZERO(task);
	if (!err) {
		err = look_at(look, task, file, (char __user *)&arg->state);
		put_task_struct(task);
	}
	fput(file);

	err = err ?: put_kernel_frames(look);
	if (!err && copy_to_user(arg, &look->out, sizeof(*arg)))
		return -EFAULT;
	return err;
}

/* As for /proc/PID/stack, only root may have a racing stack unwound. */
int dwu_ioctl_stack(struct dwunwind_stack __user *arg)
{
	struct look *look;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	look = kzalloc(sizeof(*look), GFP_KERNEL);
	if (!look)
		return -ENOMEM;
	err = serve(look, arg);
	kfree(look);
	return err;
}
