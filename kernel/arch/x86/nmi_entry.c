// SPDX-License-Identifier: GPL-2.0
/* A user walk is not told what its NMI interrupted, so a handler notes that. */
#include "arch/nmi.h"

#include <linux/sched/task_stack.h>
#include <asm/cpu_entry_area.h>
#include <asm/nmi.h>

/* The handler's name must differ from all others. */
#define NAME "dwunwind_entry"

/* Written by each NMI, and not cleared after it. */
static DEFINE_PER_CPU(struct pt_regs *, last_nmi);

static int note_regs(unsigned int type, struct pt_regs *regs)
{
	this_cpu_write(last_nmi, regs);
	return NMI_DONE;
}

void dwu_nmi_watch(bool watch)
{
	if (watch)
		register_nmi_handler(NMI_LOCAL, note_regs, NMI_FLAG_FIRST,
				     NAME);
	else
		unregister_nmi_handler(NMI_LOCAL, NAME);
}

/* Returns the kernel registers that this NMI interrupted, or NULL. */
struct pt_regs *dwu_nmi_regs(void)
{
	struct cpu_entry_area *area = get_cpu_entry_area(smp_processor_id());
	unsigned long stack = CEA_ESTACK_BOT(&area->estacks, NMI);
	struct pt_regs *regs = this_cpu_read(last_nmi);

	/* Breakpoints count as NMIs too, but run on other stacks. */
	if (current_stack_pointer - stack >= CEA_ESTACK_SIZE(NMI) ||
	    (unsigned long)regs - stack >= CEA_ESTACK_SIZE(NMI))
		return NULL;
	return user_mode(regs) ? NULL : regs;
}

/*
 * Are the task's saved user registers still those of its previous entry?
 *
 * Entry and exit code run on the user's stack pointer, on the entry stack, or
 * within the saved registers themselves. There, each register that is not on the
 * stack yet, or not any more, is live. On the way out the live ones equal the
 * saved ones, and on the way in they differ. rdi is scratch on the way out.
 */
bool dwu_nmi_hit_entry(const struct pt_regs *live)
{
	const struct pt_regs *saved = task_pt_regs(current);
	unsigned long entry =
		(unsigned long)cpu_entry_stack(smp_processor_id());
	size_t unsaved = live->sp - (unsigned long)saved;

	if (unsaved > sizeof(*saved) && live->sp >= PAGE_OFFSET &&
	    live->sp - entry > sizeof(struct entry_stack))
		return false;
	return memcmp(live, saved, min(unsaved, offsetof(struct pt_regs, di)));
}
