/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a walk's reader the time that is left, and the rules that are known. */
#ifndef DWU_READING_H
#define DWU_READING_H

#include "core/code/reader.h"
#include "core/walk/walk.h"

struct dwu_code_reader *dwu_start_reading(struct dwu_walk *w, bool generated);
void dwu_stop_reading(struct dwu_walk *w);
bool dwu_rule_from_cfi(void *walk, unsigned long pc, bool exact,
		       struct dwu_code_rule *rule, unsigned long *sp_insn);
bool dwu_is_stack_base(struct dwu_walk *w, const struct dwu_frame *frame);
bool dwu_read_correction(struct dwu_walk *w, struct dwu_code_rule *rule);

#endif /* DWU_READING_H */
