/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_ARM64_ARCH_INSN_H
#define DWU_ARM64_ARCH_INSN_H

#define DWU_LINK_FP 29
#define DWU_LINK_LR 30
#define DWU_LINK_SP 31
#define DWU_LINK_INSN_ALIGN 4
#define DWU_LINK_RECORD 0
#define DWU_LINK_HAS_RECORDS true

#endif /* DWU_ARM64_ARCH_INSN_H */
