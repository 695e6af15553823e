/* SPDX-License-Identifier: GPL-2.0 */
/* Frames with their names, as the JSON has them. */
#ifndef TOOL_STACK_FRAMES_H
#define TOOL_STACK_FRAMES_H

#include "json.h"
#include "process/interp.h"
#include "process/perfmap.h"

/* These append to the array @frames, with an entry for each inlined function. */
void frames_add_user(struct json_object *frames, struct space *space,
		     struct perf_map *map, const struct dwu_frame *frame);
void frames_add_interp(struct json_object *frames, const char *language,
		       const struct interp_frame *frame);
/* @lines are from the ioctl. */
void frames_add_kernel(struct json_object *frames, const char *lines);

#endif /* TOOL_STACK_FRAMES_H */
