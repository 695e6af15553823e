/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's text symbols. */
#ifndef TOOL_KALLSYMS_H
#define TOOL_KALLSYMS_H

#include "util.h"

/* @module is in brackets, or NULL. @start is 0 where addresses are hidden. */
struct kallsym {
	u64 start;
	const char *name;
	const char *module;
};

const struct kallsym *kallsyms_at(u64 address);
const struct kallsym *kallsyms_named(const char *name);

#endif /* TOOL_KALLSYMS_H */
