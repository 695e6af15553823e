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
bool dwu_regs_are_in_transit(void);

#endif /* DWU_TRANSIT_H */
