// SPDX-License-Identifier: GPL-2.0
/*
 * Return addresses that a tracer has replaced with its trampoline's, on arm64
 * and RISC-V. Each tracer keeps the real address with the FP or the SP of the
 * frame that it returns to.
 *
 * This searches their records even when built in. The kernel's own look-ups
 * have to be called once for each trampoline and in order, but a walk may look
 * at a frame several times.
 */
#include "compat/return_hooks.h"

#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>
#ifdef CONFIG_RISCV
#include <asm/asm-offsets.h>
#endif

#include "compat/compat.h"

#define MAX_PROBES 64

/* Another task can wake, and free its list. */
#define FETCH(to, from) (!copy_from_kernel_nofault(&(to), &(from), sizeof(to)))

/* Returns @ra without its signature, or 0 if it is a trampoline's. */
static __maybe_unused unsigned long
if_real(const struct dwu_hooked_return *hooked, unsigned long ra)
{
#ifdef CONFIG_ARM64
	ra = ptrauth_strip_kernel_insn_pac(ra);
#endif
	return hooked->is_real(hooked->ctx, ra) ? ra : 0;
}

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
static bool is_entry_for(const struct dwu_hooked_return *hooked,
			 const struct ftrace_ret_stack *entry)
{
#ifdef HAVE_FUNCTION_GRAPH_FP_TEST
	return entry->fp == hooked->fp;
#elif defined(CONFIG_ARM64)
	return (unsigned long)entry->retp == hooked->fp;
#else
	/* That is where ftrace's trampoline saved ra, below the caller's SP. */
	return (unsigned long)entry->retp ==
	       hooked->sp - FREGS_SIZE_ON_STACK + FREGS_RA;
#endif
}

/* What lies between the entries is private to ftrace, so try each word. */
static unsigned long from_graph(const struct dwu_hooked_return *hooked)
{
	const struct task_struct *task = hooked->task;
	typeof(task->ret_stack) stack = READ_ONCE(task->ret_stack);
	const struct ftrace_ret_stack *entry;
	unsigned long ra = 0;
	const void *top;

	if (!stack)
		return 0;
	top = stack + READ_ONCE(task->curr_ret_stack) + 1;
	for (entry = top - sizeof(*entry);
	     !ra && (void *)entry >= (void *)stack;
	     entry = (void *)entry - sizeof(long))
		if (is_entry_for(hooked, entry))
			ra = if_real(hooked, entry->ret);
	return ra;
}
#else
static unsigned long from_graph(const struct dwu_hooked_return *hooked)
{
	return 0;
}
#endif

/*
 * Each node is in an object that has FP and the address at these offsets. With
 * no frame pointers, two frames can have one FP, and then neither is believed.
 */
static __maybe_unused unsigned long
from_list(const struct dwu_hooked_return *hooked, struct llist_node *node,
	  long fp_at, long ra_at)
{
	unsigned long fp, ra, found = 0;

	for (int i = 0; node && i < MAX_PROBES; i++) {
		if (!FETCH(fp, *(unsigned long *)((void *)node + fp_at)) ||
		    !FETCH(ra, *(unsigned long *)((void *)node + ra_at)) ||
		    !FETCH(node, node->next))
			break;
		ra = fp == hooked->fp ? if_real(hooked, ra) : 0;
		if (ra && found)
			return 0;
		found = ra ?: found;
	}
	return found;
}

#define FROM_LIST(hooked, head, type, fp_member)                     \
	from_list(hooked, READ_ONCE((hooked)->task->head.first),     \
		  offsetof(type, fp_member) - offsetof(type, llist), \
		  offsetof(type, ret_addr) - offsetof(type, llist))

/* Returns 0 if no tracer has a record of this return. */
unsigned long dwu_find_real_return(const struct dwu_hooked_return *hooked)
{
	unsigned long ra = from_graph(hooked);

#ifdef CONFIG_RETHOOK
	if (!ra)
		ra = FROM_LIST(hooked, rethooks, struct rethook_node, frame);
#endif
#if defined(DWU_HAVE_KRETPROBE_INSTANCES) && \
	!defined(CONFIG_KRETPROBE_ON_RETHOOK)
	if (!ra)
		ra = FROM_LIST(hooked, kretprobe_instances,
			       struct kretprobe_instance, fp);
#endif
	return ra;
}
