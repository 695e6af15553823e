/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of interpreted functions, by their marks. The table has a fixed
 * size, and is read and changed with no lock, in any context. A mark is a hash
 * of its text, so a name can be dropped at any time and never becomes wrong.
 * This file is tested on the host.
 */
#ifndef DWU_FUNCTIONS_H
#define DWU_FUNCTIONS_H

#include "core/base.h"
#include "include/uapi/dwunwind_function.h"

#define DWU_FUNCTION_SETS 4096
#define DWU_FUNCTION_WAYS 8

/* Whoever has exchanged a way's mark for the busy one may write the rest of it. */
struct dwu_function_set {
	u64 marks[DWU_FUNCTION_WAYS];
	u32 users[DWU_FUNCTION_WAYS];
	u32 added_at[DWU_FUNCTION_WAYS];
};

/* All zeros is an empty table. The texts are apart, as few samples touch them. */
struct dwu_functions {
	struct dwu_function_set sets[DWU_FUNCTION_SETS];
	struct dwunwind_function_text texts[DWU_FUNCTION_SETS]
					   [DWU_FUNCTION_WAYS];
};

void dwu_functions_add(struct dwu_functions *table, u64 mark, u32 user, u32 now,
		       const struct dwunwind_function_text *text);
bool dwu_functions_get(const struct dwu_functions *table, u64 mark,
		       struct dwunwind_function_text *text);

/* Returns the way that has @mark, or -1. */
static __always_inline int dwu_functions_find(const struct dwu_functions *table,
					      u64 mark)
{
	const u64 *marks = table->sets[mark % DWU_FUNCTION_SETS].marks;

	/* Ways are filled in order, and few sets need more than one. */
	if (likely(READ_ONCE(*marks) == mark))
		return 0;
	for (int way = 1; way < DWU_FUNCTION_WAYS; way++)
		if (READ_ONCE(marks[way]) == mark)
			return way;
	return -1;
}

#endif /* DWU_FUNCTIONS_H */
