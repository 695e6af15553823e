/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_IOCTL_H
#define DWU_IOCTL_H

#include "include/uapi/dwunwind_load.h"

int dwu_ioctl_load(struct dwunwind_load __user *arg);

#endif /* DWU_IOCTL_H */
