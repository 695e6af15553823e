// SPDX-License-Identifier: GPL-2.0
/*
 * Return addresses that a tracer has replaced with its trampoline's. Neither
 * the trampolines nor the kernel's look-ups are exported. But a trampoline is
 * told by there being no call before it, and each tracer keeps the real
 * address with the FP or the SP of the frame that it returns to.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/rethook.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "arch/common/link.h"

#define MAX_PROBES 64

/* Another task can wake, and free its list. */
#define FETCH(to, from) (!copy_from_kernel_nofault(&(to), &(from), sizeof(to)))

/* After a tail call, or with two tracers, what was replaced is a trampoline. */
static bool is_real(struct dwu_kwalk *kw, unsigned long ra)
{
	static const struct dwu_view view = { .code = dwu_link_read_code };

	return dwu_arch_is_code(kw, ra) &&
	       dwu_follows_call(&kw->walk, &view, ra);
}

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
/* What lies between the entries is private to ftrace, so try each word. */
static unsigned long from_graph(struct dwu_kwalk *kw,
				const struct dwu_frame *frame)
{
	const struct task_struct *task = kw->task;
	typeof(task->ret_stack) stack = READ_ONCE(task->ret_stack);
	const struct ftrace_ret_stack *entry;
	const void *top;

	if (!stack)
		return 0;
	top = stack + READ_ONCE(task->curr_ret_stack) + 1;
	for (entry = top - sizeof(*entry); (void *)entry >= (void *)stack;
	     entry = (void *)entry - sizeof(long)) {
		if (dwu_arch_graph_entry_is_for(entry, frame) &&
		    is_real(kw, dwu_arch_strip(entry->ret)))
			return dwu_arch_strip(entry->ret);
	}
	return 0;
}
#else
static unsigned long from_graph(struct dwu_kwalk *kw,
				const struct dwu_frame *frame)
{
	return 0;
}
#endif

/*
 * Each node is in an object that has FP and the address at these offsets. With
 * no frame pointers, two frames can have one FP, and then neither is believed.
 */
static __maybe_unused unsigned long from_list(struct dwu_kwalk *kw,
					      unsigned long fp,
					      struct llist_node *node,
					      long fp_at, long ra_at)
{
	unsigned long its_fp, ra, found = 0;

	for (int i = 0; node && i < MAX_PROBES; i++) {
		if (!FETCH(its_fp, *(unsigned long *)((void *)node + fp_at)) ||
		    !FETCH(ra, *(unsigned long *)((void *)node + ra_at)) ||
		    !FETCH(node, node->next))
			break;
		if (its_fp != fp || !is_real(kw, dwu_arch_strip(ra)))
			continue;
		if (found)
			return 0;
		found = dwu_arch_strip(ra);
	}
	return found;
}

#define FROM_LIST(kw, fp, head, type, fp_member)                     \
	from_list(kw, fp, READ_ONCE((kw)->task->head.first),         \
		  offsetof(type, fp_member) - offsetof(type, llist), \
		  offsetof(type, ret_addr) - offsetof(type, llist))

/* Returns the real address of the return to @frame, or 0. */
unsigned long dwu_link_real_return(struct dwu_kwalk *kw,
				   const struct dwu_frame *frame)
{
	unsigned long ra = from_graph(kw, frame);

#ifdef CONFIG_RETHOOK
	if (!ra)
		ra = FROM_LIST(kw, frame->fp, rethooks, struct rethook_node,
			       frame);
#endif
#if defined(CONFIG_KRETPROBES) && !defined(CONFIG_KRETPROBE_ON_RETHOOK)
	if (!ra)
		ra = FROM_LIST(kw, frame->fp, kretprobe_instances,
			       struct kretprobe_instance, fp);
#endif
	return ra;
}

void dwu_link_unhook_return(struct dwu_kwalk *kw, struct dwu_frame *frame)
{
	if (!frame->exact && dwu_arch_is_code(kw, frame->pc) &&
	    !is_real(kw, frame->pc))
		frame->pc = dwu_link_real_return(kw, frame) ?: frame->pc;
}
