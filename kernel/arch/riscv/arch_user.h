/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_RISCV_ARCH_USER_H
#define DWU_RISCV_ARCH_USER_H

#include <linux/compat.h>
#include <linux/mm.h>

#include "compat/compat.h"

#define dwu_arch_user_pseudo_reg NULL

#define DWU_SIGNAL_ENTRY_CODE \
	"setup_rt_frame", "handle_signal", "arch_do_signal_or_restart"
#define DWU_SIGNAL_RETURN_CODE "restore_sigcontext", "__riscv_sys_rt_sigreturn"

/* copy_from_user() stores the registers, and the call's number is among them. */
static inline bool dwu_arch_signal_code_may_call(struct pt_regs *regs)
{
	return regs->cause == EXC_SYSCALL;
}

static inline bool dwu_arch_user_is_native(struct pt_regs *regs)
{
	return !is_compat_task();
}

static inline bool dwu_arch_can_read_user(void)
{
	return (csr_read(CSR_SATP) & SATP_PPN) == virt_to_pfn(current->mm->pgd);
}

static __always_inline unsigned long dwu_arch_user_strip(unsigned long ra)
{
	return ra;
}

static inline bool dwu_arch_perf_adds(struct pt_regs *regs, unsigned long ra)
{
	return false;
}

/* Its pages are a run of the kernel's image, and its VMA cannot be resized. */
static inline struct dwu_extent dwu_arch_vdso(struct vm_area_struct *vma)
{
	const struct vm_special_mapping *mapping = vma->vm_private_data;

	return (struct dwu_extent){ page_address(mapping->pages[0]),
				    vma->vm_end - vma->vm_start };
}

#endif /* DWU_RISCV_ARCH_USER_H */
