/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_THREAD_H
#define DWU_THREAD_H

#include "include/uapi/dwunwind_stack.h"

int dwu_ioctl_stack(struct dwunwind_stack __user *arg);
int dwu_ioctl_sample(struct dwunwind_sample __user *arg);

#endif /* DWU_THREAD_H */
