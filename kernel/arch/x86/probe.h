/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_X86_PROBE_H
#define DWU_X86_PROBE_H

#include <linux/ptrace.h>

#include "core/walk/walk.h"

bool dwu_x86_is_at_probe(const struct dwu_walk *w, const struct pt_regs *regs);

#endif /* DWU_X86_PROBE_H */
