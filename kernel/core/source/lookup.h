/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Answers from an untrusted file that has no table. Each takes a few short reads,
 * and allocates nothing.
 */
#ifndef DWU_LOOKUP_H
#define DWU_LOOKUP_H

#include "core/source/dwarf/rows.h"
#include "core/source/image.h"
#include "core/table/table.h"

#define DWU_MAX_BUILD_ID 32

/* A rule that is never plain, and what it needs of a table: its saves. */
struct dwu_lone_rule {
	struct dwu_rule rule;
	struct dwu_table table;
	struct dwu_save saves[1 + DWU_NR_COLUMNS];
	u8 exprs[512];
	u32 exprs_size;
};

/* Working space. A function whose CIE and FDE do not fit in @records has no rule. */
struct dwu_lookup {
	struct dwu_rows rows;
	u8 records[16 << 10];
};

bool dwu_lookup_fde(struct dwu_image *image, u64 addr, u64 *start, u64 *fde);
bool dwu_lookup_section(struct dwu_lookup *lookup, struct dwu_image *image,
			u64 addr, struct dwu_section *section);
bool dwu_lookup_rule(struct dwu_lookup *lookup, struct dwu_image *image,
		     u64 addr, struct dwu_lone_rule *result);
unsigned int dwu_lookup_build_id(struct dwu_image *image,
				 u8 id[DWU_MAX_BUILD_ID]);

#endif /* DWU_LOOKUP_H */
