/* SPDX-License-Identifier: GPL-2.0 */
/* The step from a frame with no CFI: use a stored rule, or find one and store it. */
#ifndef DWU_LEARN_H
#define DWU_LEARN_H

#include "core/walk/walk.h"

enum dwu_outcome {
	DWU_CALLER_UNKNOWN,
	DWU_NO_CALLER,
	DWU_CALLER_BRIEFLY, /* PC, SP and FP, by a rule that can be repeated */
	DWU_CALLER_WITH_REGS, /* whatever else is known is in &dwu_walk.spare */
};

enum dwu_outcome dwu_caller_by_code(struct dwu_walk *w, bool has_cfi,
				    struct dwu_frame *caller);
void dwu_check_cfi(struct dwu_walk *w);

/* An exact PC's CFI is held against its code at this sample. */
#define DWU_HOT_SAMPLES 4

/* Call this when a walk has begun. It sets @w->wants_time for a PC that is hot. */
static __always_inline void dwu_count_sample(struct dwu_walk *w)
{
	size_t index =
		((u8 *)w->rule - (u8 *)w->cache->exact) / sizeof(*w->rule);
	u8 *repeats = w->cache->repeats + index % DWU_CACHE_EXACT;

	if (*repeats < DWU_HOT_SAMPLES && index < DWU_CACHE_EXACT &&
	    ++*repeats == DWU_HOT_SAMPLES)
		w->wants_time =
			!(w->rule->fp_offset & (DWU_FROM_FP | DWU_NOT_DWARF));
}

#endif /* DWU_LEARN_H */
