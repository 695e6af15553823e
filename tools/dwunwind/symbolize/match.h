/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a frame in its file by the symbol and offset that came with it. */
#ifndef TOOL_SYMBOLIZE_MATCH_H
#define TOOL_SYMBOLIZE_MATCH_H

#include "object.h"

/* Fails unless exactly one place in @object's image agrees with @frame. */
bool match_by_name(struct object *object, const struct frame *frame, u64 *pc);

#endif /* TOOL_SYMBOLIZE_MATCH_H */
