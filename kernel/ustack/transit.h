/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel stores a task's user registers one by one: on entry, and when it
 * starts or ends a signal handler. A sample between two of those stores sees
 * registers that never went together, and could give a whole but wrong stack.
 */
#ifndef DWU_TRANSIT_H
#define DWU_TRANSIT_H

#include "arch/nmi.h"

void dwu_transit_find_signal_code(void);
bool dwu_frame_stores_regs(unsigned long pc, bool interrupted);
bool dwu_regs_are_in_transit(void);

/* See front/stubs.h. */
struct dwu_saved;
bool dwu_below_signal_code_stub(struct pt_regs *regs);
__visible bool dwu_below_signal_code(const struct dwu_saved *saved,
				     struct pt_regs *regs);

#endif /* DWU_TRANSIT_H */
