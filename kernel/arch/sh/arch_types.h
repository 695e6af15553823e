/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_SH_ARCH_TYPES_H
#define DWU_SH_ARCH_TYPES_H

#ifdef MODULE
#error "on SuperH, dwunwind must be built in: CONFIG_DWUNWIND=y"
#endif

#include "arch/code.h"

#define DWU_ABI dwu_abi_sh

/* As switch_to() pushes them. */
struct dwu_saved {
	unsigned long r14_to_r8[7];
	unsigned long pr;
	unsigned long gbr;
};

struct dwu_arch_state {
	struct dwu_kcode code;
};

#endif /* DWU_SH_ARCH_TYPES_H */
