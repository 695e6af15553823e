/* SPDX-License-Identifier: GPL-2.0 */
/* Recovers the registers that plain steps do not track; see walk.h. */
#ifndef DWU_REGS_H
#define DWU_REGS_H

#include "core/walk/walk.h"

void dwu_catch_up(struct dwu_walk *w);

/* Notes that @w->regs are the current frame's. */
static inline void dwu_set_anchor(struct dwu_walk *w)
{
	w->anchor = w->at;
	w->anchor_nr_frames = w->nr_frames;
}

#endif /* DWU_REGS_H */
