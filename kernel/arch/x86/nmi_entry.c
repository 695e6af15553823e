// SPDX-License-Identifier: GPL-2.0
/* A user walk is not told what its NMI interrupted, so a handler notes that. */
#include "arch/nmi.h"

#include <linux/sched/task_stack.h>
#include <asm/cpu_entry_area.h>
#include <asm/nmi.h>

#include "compat/unexported.h"

/* The handler's name must differ from all others. */
#define NAME "dwunwind_entry"

/* Each NMI in the kernel has its registers in the same place, so this stays. */
static DEFINE_PER_CPU(struct pt_regs *, last_nmi);

/* The ways out to user mode: by SYSRET, by IRET, and under FRED */
static const char *const exit_labels[][2] = {
	{ "syscall_return_via_sysret", "entry_SYSRETQ_unsafe_stack" },
	{ "swapgs_restore_regs_and_return_to_usermode",
	  "native_irq_return_iret" },
	{ "asm_fred_exit_user" },
};

static struct dwu_extent exit_code[ARRAY_SIZE(exit_labels)];

/* Each runs on to the end of its second label, if the kernel has that. */
static void find_exit_code(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(exit_labels); i++) {
		struct dwu_extent code = dwu_extent_of(exit_labels[i][0]);
		struct dwu_extent last = {};

		if (code.size && exit_labels[i][1])
			last = dwu_extent_of(exit_labels[i][1]);
		if (last.size && last.start - code.start < PAGE_SIZE)
			code.size = last.start + last.size - code.start;
		exit_code[i] = code;
	}
}

static bool is_exit_code(unsigned long pc)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(exit_code); i++)
		if (dwu_extent_has(exit_code[i], pc))
			return true;
	return false;
}

static int note_regs(unsigned int type, struct pt_regs *regs)
{
	if (!user_mode(regs))
		this_cpu_write(last_nmi, regs);
	return NMI_DONE;
}

void dwu_nmi_watch(bool watch)
{
	if (!watch) {
		unregister_nmi_handler(NMI_LOCAL, NAME);
		return;
	}
	find_exit_code();
	register_nmi_handler(NMI_LOCAL, note_regs, NMI_FLAG_FIRST, NAME);
}

static bool is_on_nmi_stack(unsigned long addr)
{
	struct cpu_entry_area *area = get_cpu_entry_area(smp_processor_id());

	return addr - CEA_ESTACK_BOT(&area->estacks, NMI) <
	       CEA_ESTACK_SIZE(NMI);
}

/* Returns the kernel registers that this NMI interrupted, or NULL. */
struct pt_regs *dwu_nmi_regs(void)
{
	struct pt_regs *regs = this_cpu_read(last_nmi);

	/* Breakpoints count as NMIs too, but run on other stacks. */
	if (!is_on_nmi_stack(current_stack_pointer) ||
	    !is_on_nmi_stack((unsigned long)regs))
		return NULL;
	return user_mode(regs) ? NULL : regs;
}

/*
 * A precise event's registers have a PC from before the NMI, which the stack no
 * longer fits. perf walks from the NMI's own, but a BPF program that is reached
 * by a tail call can pass the others.
 */
struct pt_regs *dwu_nmi_true_regs(struct pt_regs *regs)
{
	return is_on_nmi_stack(regs->sp) ? regs : dwu_nmi_regs() ?: regs;
}

/*
 * Are the task's saved user registers still those of its previous entry?
 *
 * Entry and exit code run on the user's stack pointer, on the entry stack, or
 * within the saved registers themselves. On the way out they are all still right.
 * On the way in they are right only once the PC and SP have been stored, and if
 * the live registers that are yet to be stored would change nothing.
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
	if (unsaved <= offsetof(struct pt_regs, di) &&
	    !memcmp(live, saved, unsaved))
		return false;
	return !is_exit_code(live->ip);
}
