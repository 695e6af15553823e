/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The checks on a caller that was found without CFI, and the ways to find one
 * that need the stack as well as the code. All need the walk to have a reader.
 */
#ifndef DWU_BARE_H
#define DWU_BARE_H

#include "core/walk/walk.h"

bool dwu_check_caller(struct dwu_walk *w, struct dwu_frame *caller);

bool dwu_by_signal_frame(struct dwu_walk *w, struct dwu_frame *caller);
bool dwu_by_wild_call(struct dwu_walk *w, struct dwu_frame *frame,
		      const struct dwu_regs *regs);
bool dwu_by_search(struct dwu_walk *w, struct dwu_frame *caller);

#endif /* DWU_BARE_H */
