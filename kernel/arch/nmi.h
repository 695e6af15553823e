/* SPDX-License-Identifier: GPL-2.0 */
/* Only on x86 can a sample interrupt the code that enters the kernel. */
#ifndef DWU_NMI_H
#define DWU_NMI_H

#include <linux/ptrace.h>

#ifdef CONFIG_X86_64
void dwu_nmi_watch(bool watch);
struct pt_regs *dwu_nmi_regs(void);
bool dwu_nmi_hit_entry(const struct pt_regs *live);
#else
static inline void dwu_nmi_watch(bool watch)
{
}

static inline struct pt_regs *dwu_nmi_regs(void)
{
	return NULL;
}

static inline bool dwu_nmi_hit_entry(const struct pt_regs *live)
{
	return false;
}
#endif

#endif /* DWU_NMI_H */
