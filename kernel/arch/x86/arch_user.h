/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_X86_ARCH_USER_H
#define DWU_X86_ARCH_USER_H

#include <linux/mm.h>
#include <asm/vdso.h>

#include "compat/compat.h"
#include "compat/x86.h"

#define dwu_arch_user_pseudo_reg NULL

#define DWU_SIGNAL_ENTRY_CODE                                                  \
	"x64_setup_rt_frame", "__setup_rt_frame", "arch_do_signal_or_restart", \
		"arch_do_signal"
#define DWU_SIGNAL_RETURN_CODE "restore_sigcontext", "__x64_sys_rt_sigreturn"

static inline bool dwu_arch_signal_code_may_call(struct pt_regs *regs)
{
	return false;
}

static inline bool dwu_arch_user_is_native(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

static inline bool dwu_arch_can_read_user(void)
{
	return dwu_nmi_uaccess_okay();
}

static __always_inline unsigned long dwu_arch_user_strip(unsigned long ra)
{
	return ra;
}

static inline bool dwu_arch_perf_adds(struct pt_regs *regs, unsigned long ra)
{
	return false;
}

static inline struct dwu_extent dwu_arch_vdso(struct vm_area_struct *vma)
{
	const struct vdso_image *image = vma->vm_mm->context.vdso_image;

	if (!image)
		return (struct dwu_extent){};
	return (struct dwu_extent){ image->data, image->size };
}

#endif /* DWU_X86_ARCH_USER_H */
