/* SPDX-License-Identifier: GPL-2.0 */
/* Compiled rules, as "readelf --debug-dump=frames-interp" writes them. */
#ifndef TOOL_NOTATION_H
#define TOOL_NOTATION_H

#include "core/code/rule.h"
#include "core/table/table.h"
#include "util.h"

/* @columns has a bit for each DWARF column to show, beside the CFA's. */
struct layout {
	const struct dwu_abi *abi;
	u64 columns;
	u64 ra_column;
};

const char *register_name(const struct dwu_abi *abi, unsigned int reg);

void layout_add_rule(struct layout *layout, const struct dwu_table *table,
		     const struct dwu_rule *rule);
void layout_add_code_rule(struct layout *layout,
			  const struct dwu_code_rule *rule);
void print_heading(const struct layout *layout);
void print_rule(const struct layout *layout, u64 location,
		const struct dwu_table *table, const struct dwu_rule *rule);
void print_code_rule(const struct layout *layout, u64 location,
		     const struct dwu_code_rule *rule);

#endif /* TOOL_NOTATION_H */
