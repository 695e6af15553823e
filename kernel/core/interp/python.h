/* SPDX-License-Identifier: GPL-2.0 */
/* The reader for CPython. */
#ifndef DWU_PYTHON_H
#define DWU_PYTHON_H

#include "core/interp/python_layout.h"

extern const struct dwu_runtime dwu_python;

void dwu_python_read_all(struct dwu_interp_walk *iw);

/* Returns the line that a frame is at, or 0. */
u32 dwu_python_line(struct dwu_interp_walk *iw,
		    const struct dwu_interp_frame *frame);

#endif /* DWU_PYTHON_H */
