/* SPDX-License-Identifier: GPL-2.0 */
/* Only on x86 can a sample interrupt the code that enters the kernel. */
#ifndef DWU_NMI_H
#define DWU_NMI_H

#include <linux/ptrace.h>

#if defined(CONFIG_X86_64) && defined(DWU_HAVE_HOOKS)
void dwu_nmi_watch(bool watch);
struct pt_regs *dwu_nmi_regs(void);
struct pt_regs *dwu_nmi_true_regs(struct pt_regs *regs);
bool dwu_nmi_hit_entry(const struct pt_regs *live);

static inline bool dwu_nmi_hit_irqs_off(const struct pt_regs *live)
{
	return !(live->flags & X86_EFLAGS_IF);
}
#else
static inline void dwu_nmi_watch(bool watch)
{
}

static inline struct pt_regs *dwu_nmi_regs(void)
{
	return NULL;
}

static inline struct pt_regs *dwu_nmi_true_regs(struct pt_regs *regs)
{
	return regs;
}

static inline bool dwu_nmi_hit_entry(const struct pt_regs *live)
{
	return false;
}

static inline bool dwu_nmi_hit_irqs_off(const struct pt_regs *live)
{
	return false;
}
#endif

#endif /* DWU_NMI_H */
