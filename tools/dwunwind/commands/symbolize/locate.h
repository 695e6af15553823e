/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the file that a frame is in, and its address there. */
#ifndef TOOL_SYMBOLIZE_LOCATE_H
#define TOOL_SYMBOLIZE_LOCATE_H

#include "sample.h"

/* Sets @image and @pc in each frame that it is sure of. */
void locate_sample(struct sample *sample);

bool frame_in_kernel(const struct frame *frame);

#endif /* TOOL_SYMBOLIZE_LOCATE_H */
