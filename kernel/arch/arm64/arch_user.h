/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_ARM64_ARCH_USER_H
#define DWU_ARM64_ARCH_USER_H

#include <linux/mm.h>
#include <asm/unistd.h>

#include "compat/compat.h"
#include "core/walk/walk.h"

/* The length of an SVE vector in 64-bit words, on which frame sizes depend. */
#define DWU_ARM64_VG 46

#define DWU_SIGNAL_ENTRY_CODE                                           \
	"setup_return", "setup_rt_frame", "handle_signal", "do_signal", \
		"do_notify_resume"
#define DWU_SIGNAL_RETURN_CODE "restore_sigframe", "__arm64_sys_rt_sigreturn"

static inline bool dwu_arch_user_pseudo_reg(struct dwu_walk *w, u64 reg,
					    unsigned long *value)
{
	*value = thread_get_sve_vl(&current->thread) / sizeof(u64);
	return reg == DWU_ARM64_VG && *value;
}

static inline bool dwu_arch_user_is_native(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

/*
 * A top-level table can be much smaller than a page, so every bit of its address
 * counts. With software PAN, each access switches to current's tables by itself.
 */
static inline bool dwu_arch_can_read_user(void)
{
	phys_addr_t own = virt_to_phys(current->mm->pgd);

	return system_uses_ttbr0_pan() ||
	       !((read_sysreg(ttbr0_el1) ^ phys_to_ttbr(own)) & GENMASK(47, 1));
}

/* The registers are loaded straight from user memory, which can fault. */
static inline bool dwu_arch_signal_code_may_call(struct pt_regs *regs)
{
	return regs->syscallno == __NR_rt_sigreturn;
}

static __always_inline unsigned long dwu_arch_user_strip(unsigned long ra)
{
	return ptrauth_strip_user_insn_pac(ra);
}

/*
 * A frame-pointer walk misses a caller that is still in LR. So perf's tools add
 * LR - 1 after the PC, unless that is the very address that they find there.
 */
static inline bool dwu_arch_perf_adds(struct pt_regs *regs, unsigned long ra)
{
	return ra == dwu_arch_user_strip(regs->regs[30]);
}

/* It is linked without CFI, so it is as good as anonymous code. */
static inline struct dwu_extent dwu_arch_vdso(struct vm_area_struct *vma)
{
	return (struct dwu_extent){};
}

#endif /* DWU_ARM64_ARCH_USER_H */
