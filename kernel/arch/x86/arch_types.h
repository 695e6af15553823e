/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_X86_ARCH_TYPES_H
#define DWU_X86_ARCH_TYPES_H

#ifndef CONFIG_X86_64
#error "dwunwind does not support 32-bit x86"
#endif

#include <asm/switch_to.h>
#include <asm/unwind.h>

#define DWU_ABI dwu_abi_x86

struct dwu_saved {
	struct inactive_task_frame frame;
};

/**
 * struct dwu_native - the kernel's own unwinder's side of a walk
 * @started: @orc is set up
 * @regs: the registers of the last interrupted frame that we reached ourselves
 * @orc: lasts the whole walk, for its cursors into tracers' shadow stacks
 */
struct dwu_native {
	bool started;
	struct pt_regs *regs;
#ifdef CONFIG_UNWINDER_ORC
	struct unwind_state orc;
#endif
};

/**
 * struct dwu_arch_state - what the fallback keeps during a walk
 * @native: see native.h
 * @on_task_stack: else the current frame is on @other
 * @other: an IRQ or exception stack of this CPU's; kept between walks
 */
struct dwu_arch_state {
	struct dwu_native native;
	bool on_task_stack;
	struct stack_info other;
};

#endif /* DWU_X86_ARCH_TYPES_H */
