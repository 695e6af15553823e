/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Quick looks at the code and the stack, and how many a walk may still take.
 * They tell return addresses from other words. The walk must have a reader.
 */
#ifndef DWU_LOOK_H
#define DWU_LOOK_H

#include "core/code/reader.h"
#include "core/walk/walk.h"

/* How much of a stack is searched. */
#define DWU_MAX_SEARCH_WORDS 64

/* Code may have changed since the last look, or be another task's. */
static inline struct dwu_text *dwu_fresh_text(struct dwu_walk *w)
{
	w->reader->paths.text.size = 0;
	return &w->reader->paths.text;
}

static inline bool dwu_is_constant(struct dwu_walk *w, unsigned long pc)
{
	return w->ops->is_constant && w->ops->is_constant(w, pc);
}

unsigned int dwu_read_code_by_words(void *walk, unsigned long addr,
				    void *buffer, unsigned int size);
int dwu_allowance(const struct dwu_walk *w, bool constant);
u32 dwu_search_limit(struct dwu_walk *w, unsigned long pc);

bool dwu_is_sigreturn(struct dwu_walk *w, const struct dwu_frame *frame);
bool dwu_is_return_address(struct dwu_walk *w, const struct dwu_frame *frame,
			   unsigned long *target);
bool dwu_holds_return_address(struct dwu_walk *w, unsigned long slot,
			      struct dwu_frame *caller, unsigned long *target);
bool dwu_no_frame_between(struct dwu_walk *w, const struct dwu_frame *frame,
			  unsigned long end);

#endif /* DWU_LOOK_H */
