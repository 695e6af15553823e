/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_ARM64_ARCH_TYPES_H
#define DWU_ARM64_ARCH_TYPES_H

#ifdef CONFIG_CPU_BIG_ENDIAN
#error "dwunwind does not support big-endian arm64"
#endif

#include <linux/sched.h>

#include "arch/common/types.h"

#define DWU_ABI dwu_abi_arm64

struct dwu_saved {
	struct cpu_context context;
};

#endif /* DWU_ARM64_ARCH_TYPES_H */
