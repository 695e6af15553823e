/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_LOAD_H
#define DWU_LOAD_H

#include "include/uapi/dwunwind_load.h"

int dwu_ioctl_load(struct dwunwind_load __user *arg);

#endif /* DWU_LOAD_H */
