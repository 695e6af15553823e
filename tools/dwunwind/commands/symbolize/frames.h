/* SPDX-License-Identifier: GPL-2.0 */
/* Reads one frame of a stack, as perf, bpftrace or the kernel prints it. */
#ifndef TOOL_SYMBOLIZE_FRAMES_H
#define TOOL_SYMBOLIZE_FRAMES_H

#include "sample.h"

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"
#define BLANKS " \t"
/* perf pads an address to this width. */
#define ADDRESS_WIDTH 16

/* Returns NULL unless @text is: [ADDRESS] [SYMBOL[+OFFSET[/SIZE]]] [OBJECT] */
const struct frame *frame_parse(const char *text);

/* Takes what -F +srcline puts below a frame. */
void frame_add_source_line(struct frame *frame, const char *text);

#endif /* TOOL_SYMBOLIZE_FRAMES_H */
