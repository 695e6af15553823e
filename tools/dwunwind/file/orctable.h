/* SPDX-License-Identifier: GPL-2.0 */
/* The ORC table of an x86-64 vmlinux or module. */
#ifndef TOOL_ORCTABLE_H
#define TOOL_ORCTABLE_H

#include "core/source/orc.h"
#include "binary.h"

/* It holds from @addr to the next entry's. */
struct orc_entry {
	u64 addr;
	s32 offset;
	enum dwu_orc_base base;
};

struct orc_table {
	struct orc_entry *entries;
	size_t count;
	/* Where the last lookup ended: the next is seldom far on. */
	size_t rank;
};

/*
 * A file with no ORC has an empty table. That of an extracted file holds only
 * its distrusted ranges. Returns NULL, or why the ORC cannot be read.
 */
const char *orc_table_init(struct orc_table *table, struct binary *binary);
void orc_table_deinit(struct orc_table *table);

/*
 * Returns the entry at @start if it contradicts @cfa, else NULL. Lowers *@end
 * to where that answer may change.
 */
const struct orc_entry *orc_table_objects(struct orc_table *table,
					  const struct dwu_cfa *cfa, u64 start,
					  u64 *end);

#endif /* TOOL_ORCTABLE_H */
