/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions that may start a walk at their caller. Each is a few instructions
 * in arch/<name>/stubs.S that save the caller's registers, and pass them to C
 * ahead of the arguments. So a walk never crosses a frame of its own, and this
 * module needs no CFI for itself. arch/stub_list.S pairs them with these functions.
 */
#ifndef DWU_STUBS_H
#define DWU_STUBS_H

#include <linux/compiler.h>

struct dwu_saved;
struct dwunwind_iter;
struct perf_callchain_entry_ctx;
struct pt_regs;
struct task_struct;

__visible void *dwu_return_address(const struct dwu_saved *saved,
				   unsigned int n);
__visible unsigned int dwu_stack_save(const struct dwu_saved *saved,
				      unsigned long *store, unsigned int size,
				      unsigned int skip);
__visible unsigned int dwu_stack_save_tsk(const struct dwu_saved *saved,
					  struct task_struct *task,
					  unsigned long *store,
					  unsigned int size, unsigned int skip);
__visible struct dwunwind_iter *dwu_iter_start(const struct dwu_saved *saved,
					       struct task_struct *task,
					       struct pt_regs *regs);
__visible void dwu_print(const struct dwu_saved *saved,
			 struct task_struct *task, struct pt_regs *regs,
			 const char *level);

void dwu_perf_kernel_stub(struct perf_callchain_entry_ctx *ctx,
			  struct pt_regs *regs);
__visible void dwu_perf_kernel(const struct dwu_saved *saved,
			       struct perf_callchain_entry_ctx *ctx,
			       struct pt_regs *regs);

#endif /* DWU_STUBS_H */
