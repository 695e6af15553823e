/* SPDX-License-Identifier: GPL-2.0 */
/* Registers the CFI that the kernel and its modules carry in memory. */
#ifndef DWU_RESIDENT_H
#define DWU_RESIDENT_H

#include "compat/compat.h"

void dwu_resident_add(const struct module *mod, bool is_init,
		      const void *eh_frame, size_t eh_frame_size,
		      const void *text, size_t text_size);
void dwu_vmlinux_init(void);
void dwu_vmlinux_exit(void);

#endif /* DWU_RESIDENT_H */
