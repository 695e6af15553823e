/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_SH_INSN_H
#define DWU_SH_INSN_H

#include "core/walk/walk.h"

/* DWARF numbers */
#define DWU_SH_FP 14
#define DWU_SH_SP 15
#define DWU_SH_PR 17

bool dwu_sh_run_to_return(unsigned long pc, struct dwu_regs *regs);

#endif /* DWU_SH_INSN_H */
