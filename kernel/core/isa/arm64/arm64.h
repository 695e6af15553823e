/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_ISA_ARM64_H
#define DWU_ISA_ARM64_H

#include "core/isa/insn.h"

/* DWARF's numbers, which are also those in instructions */
#define DWU_ARM64_FP 29
#define DWU_ARM64_LR 30
#define DWU_ARM64_SP 31

bool dwu_arm64_decode(struct dwu_text *text, unsigned long pc,
		      struct dwu_insn *insn);

#endif /* DWU_ISA_ARM64_H */
