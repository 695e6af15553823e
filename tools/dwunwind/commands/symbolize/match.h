/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a frame in its file by the symbol and offset that came with it. */
#ifndef TOOL_SYMBOLIZE_MATCH_H
#define TOOL_SYMBOLIZE_MATCH_H

#include "object.h"

/* Counts the places in @object's image that agree with @frame. @pc is one. */
unsigned int match_by_name(struct object *object, const struct frame *frame,
			   u64 *pc);

#endif /* TOOL_SYMBOLIZE_MATCH_H */
