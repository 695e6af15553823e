/* SPDX-License-Identifier: GPL-2.0 */
/* Tells return addresses from the other words of a stack. The walk needs a reader. */
#ifndef DWU_SCAN_H
#define DWU_SCAN_H

#include "core/code/reader.h"
#include "core/walk/walk.h"

/* How much of a stack is searched. */
#define DWU_MAX_SCAN_WORDS 64

/* Code may have changed since the last look, or be another task's. */
static inline struct dwu_text *dwu_fresh_text(struct dwu_walk *w)
{
	w->reader->text.size = 0;
	return &w->reader->text;
}

/* Returns how much more work the walk may spend in search of rules. */
static inline int dwu_work_left(const struct dwu_walk *w)
{
	int limit = w->is_unhurried ?
			    DWU_UNHURRIED_WORK :
			    DWU_SAMPLE_SEARCH_WORK << w->abi->work_shift;

	return limit - (int)w->work;
}

unsigned int dwu_read_code_by_words(void *walk, unsigned long addr,
				    void *buffer, unsigned int size);

bool dwu_is_sigreturn(struct dwu_walk *w, const struct dwu_frame *frame);
bool dwu_is_return_address(struct dwu_walk *w, const struct dwu_frame *frame,
			   unsigned long *target);
bool dwu_can_return_to(struct dwu_walk *w, struct dwu_frame *caller);
bool dwu_points_to_code(struct dwu_walk *w, unsigned long slot,
			struct dwu_frame *caller);
bool dwu_holds_return_address(struct dwu_walk *w, unsigned long slot,
			      struct dwu_frame *caller, unsigned long *target);
bool dwu_no_frame_between(struct dwu_walk *w, unsigned long start,
			  unsigned long end);
bool dwu_no_frame_above(struct dwu_walk *w, unsigned long sp);
bool dwu_was_entered_at(struct dwu_walk *w, const struct dwu_regs *regs,
			unsigned long first, unsigned long last);
bool dwu_undo_wild_call(struct dwu_walk *w, struct dwu_frame *frame,
			const struct dwu_regs *regs);

#endif /* DWU_SCAN_H */
