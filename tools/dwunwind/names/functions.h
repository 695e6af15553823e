/* SPDX-License-Identifier: GPL-2.0 */
/* Interpreted functions in a callchain. Only the module knows their names. */
#ifndef TOOL_NAMES_FUNCTIONS_H
#define TOOL_NAMES_FUNCTIONS_H

#include <dwunwind_function.h>
#include <dwunwind_marks.h>

#include "file/source.h"

#define PYTHON_OBJECT "[python]"

static inline bool is_function_mark(u64 entry)
{
	return (entry & DWUNWIND_MARK_KIND) == DWUNWIND_MARK_FUNCTION;
}

/*
 * Returns "qualname (file.py)", with the whole path and the line where it is
 * defined. If that is not known, returns NULL and sets errno.
 */
const struct source *source_of_mark(u64 mark);

/* Says why source_of_mark() has just failed, unless it has been said. */
void complain_of_mark(void);

#endif /* TOOL_NAMES_FUNCTIONS_H */
