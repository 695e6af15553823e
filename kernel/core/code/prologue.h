/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_PROLOGUE_H
#define DWU_PROLOGUE_H

#include "core/code/path.h"
#include "core/code/rule.h"

bool dwu_read_from_entry(struct dwu_code_reader *r, unsigned long entry,
			 unsigned long pc, struct dwu_code_rule *rule);
bool dwu_read_prologue(struct dwu_code_reader *r, unsigned long pc, bool exact,
		       struct dwu_code_rule *rule);

#endif /* DWU_PROLOGUE_H */
