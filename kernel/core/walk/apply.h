/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_APPLY_H
#define DWU_APPLY_H

#include "core/code/rule.h"
#include "core/walk/walk.h"

bool dwu_frame_reg(struct dwu_walk *w, const struct dwu_frame *frame, u64 reg,
		   unsigned long *value);
enum dwu_end dwu_apply_rule(struct dwu_walk *w, const struct dwu_frame *frame,
			    struct dwu_found found, struct dwu_frame *caller);
bool dwu_apply_rule_briefly(struct dwu_walk *w, const struct dwu_frame *frame,
			    struct dwu_found found, struct dwu_frame *caller);
enum dwu_end dwu_apply_code_rule(struct dwu_walk *w,
				 const struct dwu_frame *frame,
				 const struct dwu_code_rule *rule,
				 struct dwu_frame *caller, bool with_regs);
bool dwu_recover_sp(struct dwu_walk *w, struct dwu_frame *frame,
		    unsigned int cfa_reg, long cfa_offset, long ra_offset,
		    long fp_offset);

#endif /* DWU_APPLY_H */
