/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an architecture provides. Its folder is on the include path.
 *
 * arch_types.h:
 *	DWU_ABI			its &struct dwu_abi
 *	struct dwu_saved	a call's return address, SP and callee-saved
 *				registers, as stubs.S and a context switch
 *				leave them
 *	struct dwu_arch_state	what its fallback keeps during a walk
 *
 * stubs.S:
 *	the entry points that arch/stub_list.S lists, and the one in ustack/refresh.h
 *
 * arch_inline.h, for the hot path:
 *	dwu_arch_frame_from_regs(frame, regs)
 *	dwu_arch_frame_from_saved(frame, saved)
 *	dwu_arch_task_saved(task)	a sleeping task's &struct dwu_saved
 *	dwu_arch_begin(kw)		resets the state, and sets the bounds of
 *					the stack that the first frame is on
 *	dwu_arch_is_outermost(kw)	is this the frame that entered the kernel?
 *	dwu_arch_strip(ra)		a kernel return address, unsigned
 *	dwu_arch_regs_are_real(regs)	false for perf_fetch_caller_regs()
 *	dwu_arch_is_fetched_frame(walk, regs)
 *					has the walk reached the frame that such
 *					registers stand for?
 *	dwu_arch_fetched_frame(walk, regs, frame)
 *					optional; finds that frame with no walk
 *	dwu_arch_thread_pointer(task)	its register for thread-local storage
 *
 * arch_user.h, for user stacks:
 *	dwu_arch_user_is_native(regs)	false for a 32-bit task
 *	dwu_arch_can_read_user()	are current's page tables the CPU's?
 *	dwu_arch_user_strip(ra)		a user return address, unsigned
 *	dwu_arch_user_pseudo_reg	for &dwu_walk_ops.pseudo_reg, or NULL
 *	dwu_arch_perf_adds(regs, ra)	do perf's tools add this first caller?
 *	DWU_SIGNAL_ENTRY_CODE, DWU_SIGNAL_RETURN_CODE
 *					the functions that change user registers
 *					for a signal; see ustack/transit.c
 *	dwu_arch_signal_code_may_call(regs)
 *					can a callee of that code, or a fault in
 *					it, find these registers half stored?
 *	dwu_arch_vdso(vma)		the kernel's own copy of that vDSO
 *
 * and the functions below.
 */
#ifndef DWU_ARCH_H
#define DWU_ARCH_H

#include "arch_inline.h"
#include "compat/compat.h"

#ifndef dwu_arch_fetched_frame
static inline bool dwu_arch_fetched_frame(const struct dwu_walk *w,
					  const struct pt_regs *regs,
					  struct dwu_frame *frame)
{
	return false;
}
#endif

struct module;

void dwu_arch_regs_from_regs(struct dwu_regs *to, const struct pt_regs *regs);
void dwu_arch_regs_from_saved(struct dwu_regs *to,
			      const struct dwu_saved *saved);

/* For &dwu_walk_ops.fallback: exception frames, other stacks, no CFI. */
enum dwu_end dwu_arch_fallback(struct dwu_walk *w, struct dwu_frame *caller,
			       struct dwu_regs *regs);

/* Is @pc, for which there is no table, in kernel code? */
bool dwu_arch_is_code(struct dwu_kwalk *kw, unsigned long pc);

/* Compiles CFI that the tool has not checked. @mod is NULL for the kernel. */
enum dwu_error dwu_arch_compile(struct dwu_job *job, const struct module *mod,
				struct dwu_table **table);

/*
 * With %CONFIG_UNWINDER_ORC. Builds a table from the ORC data for @text of
 * @mod, and cuts @text down to what that covers. For the kernel, it sets @text.
 */
enum dwu_error dwu_arch_orc_table(const struct module *mod,
				  struct dwu_extent *text,
				  struct dwu_table **table);

#endif /* DWU_ARCH_H */
