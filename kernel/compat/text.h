/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_COMPAT_TEXT_H
#define DWU_COMPAT_TEXT_H

#include <linux/kernel.h>

/* kernel_text_address(). As a module, only on arm64 and RISC-V. */
#ifdef MODULE
bool dwu_is_kernel_text(unsigned long addr);
#else
#define dwu_is_kernel_text kernel_text_address
#endif

#endif /* DWU_COMPAT_TEXT_H */
