/* SPDX-License-Identifier: GPL-2.0 */
/* The part of arch_types.h that arm64 and RISC-V share. */
#ifndef DWU_LINK_TYPES_H
#define DWU_LINK_TYPES_H

#ifndef CONFIG_VMAP_STACK
#error "dwunwind needs CONFIG_VMAP_STACK to find the bounds of the IRQ stack"
#endif

/**
 * struct dwu_arch_state - the fallback's side of a walk
 * @code_page: the page that was last found to be executable, or 0
 */
struct dwu_arch_state {
	unsigned long code_page;
};

#endif /* DWU_LINK_TYPES_H */
