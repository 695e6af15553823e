/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_THREAD_H
#define DWU_THREAD_H

#include "include/uapi/dwunwind_stack.h"

/* The same call, from a program that was built before there was @thread_pointer */
#define DWU_IOC_STACK_SHORT                                         \
	_IOC(_IOC_READ | _IOC_WRITE, _IOC_TYPE(DWUNWIND_IOC_STACK), \
	     _IOC_NR(DWUNWIND_IOC_STACK),                           \
	     offsetof(struct dwunwind_stack, thread_pointer))

int dwu_ioctl_stack(struct dwunwind_stack __user *arg, size_t size);
int dwu_ioctl_sample(struct dwunwind_sample __user *arg);

#endif /* DWU_THREAD_H */
