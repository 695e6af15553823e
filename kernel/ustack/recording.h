/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A running thread's interpreted frames are in the heap, and would change before
 * the tool could read them. So the interrupt that copies its stack runs the same
 * reader, and writes down what that reads.
 */
#ifndef DWU_RECORDING_H
#define DWU_RECORDING_H

#include "include/uapi/dwunwind_stack.h"
#include "ustack/memory.h"

struct dwu_recording;

struct dwu_recording *
dwu_recording_new(const struct dwunwind_interp __user *arg);
void dwu_recording_take(struct dwu_recording *r, struct dwu_memory *memory);
int dwu_recording_give(const struct dwu_recording *r,
		       struct dwunwind_interp __user *arg);

#endif /* DWU_RECORDING_H */
