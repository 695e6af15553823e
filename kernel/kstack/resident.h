/* SPDX-License-Identifier: GPL-2.0 */
/* Builds tables from the CFI and ORC data that kernel code carries in memory. */
#ifndef DWU_RESIDENT_H
#define DWU_RESIDENT_H

#include "compat/compat.h"

void dwu_resident_add(const struct module *mod, bool is_init,
		      struct dwu_extent cfi, struct dwu_extent text);
void dwu_vmlinux_init(void);
void dwu_vmlinux_exit(void);

#endif /* DWU_RESIDENT_H */
