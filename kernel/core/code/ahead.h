/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_AHEAD_H
#define DWU_AHEAD_H

#include "core/code/path.h"
#include "core/code/rule.h"

void dwu_read_ahead(struct dwu_code_reader *r, unsigned long pc, bool exact,
		    int limit, struct dwu_code_rule *rule);

#endif /* DWU_AHEAD_H */
