// SPDX-License-Identifier: GPL-2.0
/*
 * A look at another thread, which nothing stops.
 *
 * DWUNWIND_IOC_STACK is for one that is not running. Its count of context
 * switches serves as a sequence count: if it ran while we looked, all that we saw
 * is thrown away. The access check is within that window too, so it holds for
 * what we saw. DWUNWIND_IOC_SAMPLE is for one that is, and looks from an interrupt.
 */
#include "front/thread.h"

#include <linux/completion.h>
#include <linux/file.h>
#include <linux/kallsyms.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>
#include <linux/smp.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "compat/ptrace.h"
#include "include/dwunwind.h"
#include "ustack/memory.h"
#include "ustack/recording.h"
#include "ustack/transit.h"

#define MAX_FRAMES 128
#define HAS_USER_STACKS __is_defined(DWU_HAVE_HOOKS)

/* One call's working space, which is too large for the stack. */
struct look {
	struct dwunwind_stack out;
	struct pt_regs pt_regs;
	struct dwu_regs regs;
	struct dwunwind_frame frames[MAX_FRAMES];
	unsigned int nr_frames;
	char line[KSYM_SYMBOL_LEN + 1];
};

/**
 * struct sample - what an interrupt is to take; it has this until @done
 * @look: as for a thread that is not running
 * @task: the thread
 * @stack_start: the mapping that the thread's SP was last seen in
 * @stack_end: likewise
 * @copy: room for @copy_size bytes, all zeros
 * @copy_start: as in &struct dwunwind_sample
 * @copy_size: likewise
 * @has_more: likewise
 * @recording: of its interpreted frames, or NULL
 * @memory: for reading the stack
 * @err: the result
 * @call: sends the interrupt
 * @done: see above
 */
struct sample {
	struct look *look;
	struct task_struct *task;
	unsigned long stack_start;
	unsigned long stack_end;
	u8 *copy;
	u64 copy_start;
	u32 copy_size;
	bool has_more;
	struct dwu_recording *recording;
	struct dwu_memory memory;
	int err;
	call_single_data_t call;
	struct completion done;
};

/* One of the two ways to fill @look in. */
typedef int (*method_t)(struct look *look, struct task_struct *task,
			struct file *file, struct dwunwind_stack __user *arg);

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

/*
 * For current, this gives the frames above the interrupt that we are in. Returns
 * false if the thread is half way through storing its user registers.
 */
static bool get_kernel_frames(struct look *look, struct task_struct *task)
{
	struct dwunwind_iter *iter = dwunwind_iter_start(task, NULL);
	bool in_transit = false;
	struct dwunwind_frame frame;

	while (look->nr_frames < MAX_FRAMES &&
	       dwunwind_iter_next(iter, &frame)) {
		if (task == current && !look->nr_frames && !frame.interrupted)
			continue;
		look->frames[look->nr_frames++] = frame;
		in_transit |=
			HAS_USER_STACKS &&
			dwu_frame_stores_regs(frame.pc, frame.interrupted);
	}
	if (dwunwind_iter_stop(iter))
		look->out.flags |= DWUNWIND_STACK_COMPLETE;
	return !in_transit;
}

/* Lock another task first, which keeps its mm, and so its stack, in place. */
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
	out->thread_pointer = dwu_arch_thread_pointer(task);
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
		   struct file *file, struct dwunwind_stack __user *arg)
{
	bool off = is_off_cpu(task, &look->out.switches);
	int err = dwu_may_trace(file, (char __user *)&arg->state);
	u64 switches;

	if (err || !off || task == current)
		return err ?: -EAGAIN;

	look->out.state = task_state_to_char(task);
	if (look->out.frames_size && !get_kernel_frames(look, task))
		return -EAGAIN;
	task_lock(task);
	get_user_regs(look, task);
	task_unlock(task);

	if (!is_off_cpu(task, &switches) || switches != look->out.switches)
		return -EAGAIN;
	return 0;
}

/* What lies beyond the stack's mapping may be a device's, and is left alone. */
static void copy_stack(struct sample *s, unsigned long sp)
{
	unsigned long start = sp & PAGE_MASK, end = start + PAGE_SIZE, size;
	bool is_known = sp >= s->stack_start && sp < s->stack_end;

	if (is_known) {
		start = max(sp - DWU_RED_ZONE, s->stack_start);
		end = s->stack_end;
	}
	size = min_t(unsigned long, end - start, s->copy_size);
	s->copy_start = start;
	s->copy_size = size;
	s->has_more = !is_known || size < end - start;
	dwu_memory_copy_resident(&s->memory, start, s->copy, size);
}

static int take_sample(struct sample *s)
{
	struct look *look = s->look;

	if (current != s->task || !get_kernel_frames(look, current))
		return -EAGAIN;
	look->out.state = 'R';
	get_user_regs(look, current);
	if (look->out.flags & DWUNWIND_STACK_USER)
		copy_stack(s, look->out.sp);
	else
		s->copy_size = 0;
	if (s->recording && s->copy_size)
		dwu_recording_take(s->recording, &s->memory);
	return 0;
}

static void on_interrupt(void *sample)
{
	struct sample *s = sample;

	s->err = take_sample(s);
	complete(&s->done);
}

/* An interrupt cannot look at the mappings. The last tick has left a recent SP. */
static void find_stack(struct sample *s)
{
	struct vm_area_struct *vma;
	struct pt_regs *regs;
	struct mm_struct *mm;
	unsigned long sp;

	task_lock(s->task);
	regs = task_pt_regs(s->task);
	/* Any value will do, since the interrupt checks the result. */
	sp = s->task->mm ? data_race(user_stack_pointer(regs)) : 0;
	task_unlock(s->task);
	mm = get_task_mm(s->task);
	if (!mm)
		return;
	if (mmap_read_trylock(mm)) {
		vma = find_vma(mm, sp);
		if (vma && !(vma->vm_flags & (VM_IO | VM_PFNMAP))) {
			s->stack_start = vma->vm_start;
			s->stack_end = vma->vm_end;
		}
		mmap_read_unlock(mm);
	}
	mmput_async(mm);
}

/* The second check waits for an exec that the first has just missed. */
static int interrupt(struct sample *s, struct file *file, char __user *scratch)
{
	u64 exec_id = READ_ONCE(s->task->self_exec_id);
	int err = dwu_may_trace(file, scratch);

	if (err || s->task == current)
		return err ?: -EAGAIN;
	find_stack(s);
	s->call.func = on_interrupt;
	s->call.info = s;
	init_completion(&s->done);
	/* The other way to call would spin while that CPU has interrupts off. */
	if (smp_call_function_single_async(task_cpu(s->task), &s->call))
		return -EAGAIN;
	wait_for_completion(&s->done);

	err = s->err ?: dwu_may_trace(file, scratch);
	return err ?: exec_id == READ_ONCE(s->task->self_exec_id) ? 0 : -EAGAIN;
}

static int sample_at(struct look *look, struct task_struct *task,
		     struct file *file, struct dwunwind_stack __user *stack)
{
	struct dwunwind_sample __user *arg = (void __user *)stack;
	struct sample s = { .look = look, .task = task };
	int err;
	u64 to;

	if (get_user(to, &arg->copy) || get_user(s.copy_size, &arg->copy_size))
		return -EFAULT;
	if (s.copy_size > DWUNWIND_MAX_COPY)
		return -EINVAL;
	s.recording = dwu_recording_new(&arg->interp);
	if (IS_ERR(s.recording))
		return PTR_ERR(s.recording);
	s.copy = kvzalloc(s.copy_size, GFP_KERNEL);

	err = s.copy ? interrupt(&s, file, (char __user *)&stack->state) :
		       -ENOMEM;
	if (!err && s.recording)
		err = dwu_recording_give(s.recording, &arg->interp);
	if (!err && (copy_to_user(u64_to_user_ptr(to), s.copy, s.copy_size) ||
		     put_user(s.copy_start, &arg->copy_start) ||
		     put_user(s.copy_size, &arg->copy_size) ||
		     put_user(s.has_more, &arg->has_more)))
		err = -EFAULT;
	kvfree(s.recording);
	kvfree(s.copy);
	return err;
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

static int serve(struct look *look, method_t method,
		 struct dwunwind_stack __user *arg, size_t size)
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
		err = method(look, task, file, arg);
		put_task_struct(task);
	}
	fput(file);

	err = err ?: put_kernel_frames(look);
	if (!err && copy_to_user(arg, &look->out, size))
		return -EFAULT;
	return err;
}

/* As for /proc/PID/stack, only root may have a racing stack unwound. */
static int ioctl(method_t method, struct dwunwind_stack __user *arg,
		 size_t size)
{
	struct look *look;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	look = kzalloc(sizeof(*look), GFP_KERNEL);
	if (!look)
		return -ENOMEM;
	if (HAS_USER_STACKS)
		dwu_transit_find_signal_code();
	err = serve(look, method, arg, size);
	kfree(look);
	return err;
}

int dwu_ioctl_stack(struct dwunwind_stack __user *arg, size_t size)
{
	return ioctl(look_at, arg, size);
}

int dwu_ioctl_sample(struct dwunwind_sample __user *arg)
{
	return HAS_USER_STACKS ?
		       ioctl(sample_at, &arg->stack, sizeof(arg->stack)) :
		       -ENOTTY;
}
