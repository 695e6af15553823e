/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_ISA_RISCV_H
#define DWU_ISA_RISCV_H

#include "core/isa/insn.h"

/* DWARF's numbers, which are also those in instructions */
#define DWU_RISCV_RA 1
#define DWU_RISCV_SP 2
#define DWU_RISCV_FP 8

bool dwu_riscv_decode(struct dwu_text *text, unsigned long pc,
		      struct dwu_insn *insn);

#endif /* DWU_ISA_RISCV_H */
