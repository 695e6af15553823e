/* SPDX-License-Identifier: GPL-2.0 */
/* Like unexported.h, for x86. */
#ifndef DWU_COMPAT_X86_H
#define DWU_COMPAT_X86_H

#include <linux/mm.h>
#include <asm/tlbflush.h>
#include <asm/unwind.h>

/*
 * get_stack_info(), for the current task. The kernel's unwinder calls it as it
 * starts, so start that from registers with which it gets no further.
 */
static inline void dwu_get_stack_info(unsigned long sp, struct stack_info *info)
{
#ifdef MODULE
	struct pt_regs regs = { .sp = sp, .cs = __KERNEL_CS };
	struct unwind_state state;

#ifdef CONFIG_UNWINDER_ORC
	/* From a null PC, it reads only the word at SP. */
	__unwind_start(&state, current, &regs, NULL);
#else
	/* It stops at the first frame that is asked for. */
	regs.ip = _THIS_IP_;
	regs.bp = ALIGN_DOWN(sp, 2 * sizeof(long));
	__unwind_start(&state, current, &regs, (unsigned long *)regs.bp);
#endif
	*info = state.stack_info;
#else
	get_stack_info((unsigned long *)sp, current, info, NULL);
#endif
}

/* __kernel_text_address(), which the unwinder applies to each PC. */
static inline bool dwu_kernel_text_address(unsigned long pc)
{
#ifdef MODULE
	struct unwind_state state;

	/* It reads nothing else, and clearing the rest would double the cost. */
	state.stack_info.type = STACK_TYPE_TASK;
	state.ip = pc;
	return unwind_get_return_address(&state);
#else
	return __kernel_text_address(pc);
#endif
}

#ifdef CONFIG_UNWINDER_FRAME_POINTER
/*
 * unwind_recover_ret_addr(): the return address at @slot, or the one that a
 * tracer has replaced there. Let the unwinder take a step to that frame.
 */
static inline unsigned long dwu_recover_ret_addr(struct task_struct *task,
						 unsigned long *slot)
{
	struct unwind_state state = {
		.stack_info = { STACK_TYPE_TASK, slot - 1, slot + 1 },
		.task = task,
		.next_bp = slot - 1,
	};

	return unwind_next_frame(&state) ? state.ip : 0;
}
#endif

/* nmi_uaccess_okay(): false in the middle of a switch of address spaces. */
static inline bool dwu_nmi_uaccess_okay(void)
{
#ifdef MODULE
	return __va(read_cr3_pa()) == current->mm->pgd;
#else
	return nmi_uaccess_okay();
#endif
}

#endif /* DWU_COMPAT_X86_H */
