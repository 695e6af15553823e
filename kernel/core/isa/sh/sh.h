/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_ISA_SH_H
#define DWU_ISA_SH_H

#include "core/isa/insn.h"

/* DWARF's numbers */
#define DWU_SH_FP 14
#define DWU_SH_SP 15
#define DWU_SH_PR 17

bool dwu_sh_decode(struct dwu_text *text, unsigned long pc,
		   struct dwu_insn *insn);

#endif /* DWU_ISA_SH_H */
