/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOL_VERIFY_COMPARE_H
#define TOOL_VERIFY_COMPARE_H

#include "shadow.h"

/* Unwinds from @state as the module would, and holds that against @shadow. */
enum outcome compare_stacks(struct shadow *shadow, struct space *space,
			    const struct state *state);

#endif /* TOOL_VERIFY_COMPARE_H */
