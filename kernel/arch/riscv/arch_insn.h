/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_RISCV_ARCH_INSN_H
#define DWU_RISCV_ARCH_INSN_H

#define DWU_LINK_LR 1
#define DWU_LINK_SP 2
#define DWU_LINK_FP 8
#define DWU_LINK_INSN_ALIGN 2
#define DWU_LINK_RECORD (-16)
#define DWU_LINK_HAS_RECORDS false

#endif /* DWU_RISCV_ARCH_INSN_H */
