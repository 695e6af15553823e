/* SPDX-License-Identifier: GPL-2.0 */
/* The part of arch_types.h that arm64 and RISC-V share. */
#ifndef DWU_LINK_TYPES_H
#define DWU_LINK_TYPES_H

#include "arch/code.h"

struct dwu_arch_state {
	struct dwu_kcode code;
};

#endif /* DWU_LINK_TYPES_H */
