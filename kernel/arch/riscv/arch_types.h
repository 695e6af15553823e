/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_RISCV_ARCH_TYPES_H
#define DWU_RISCV_ARCH_TYPES_H

#ifndef CONFIG_64BIT
#error "dwunwind does not support 32-bit RISC-V"
#endif

#include "arch/common/types.h"

#define DWU_ABI dwu_abi_riscv

/* As struct thread_struct begins. */
struct dwu_saved {
	unsigned long ra;
	unsigned long sp;
	unsigned long s[12];
};

#endif /* DWU_RISCV_ARCH_TYPES_H */
