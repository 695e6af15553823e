/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Searches an x86-64 stack for the call that entered the walk's frame. These are the
 * slowest methods. Each returns true with a rule that leads to that call.
 */
#ifndef DWU_CALLERS_H
#define DWU_CALLERS_H

#include "core/walk/walk.h"

bool dwu_find_stack_switch(struct dwu_walk *w, struct dwu_code_rule *rule);
bool dwu_find_call(struct dwu_walk *w, int nr_words,
		   struct dwu_code_rule *rule);
bool dwu_find_borrowed_frame(struct dwu_walk *w, struct dwu_code_rule *rule);

#endif /* DWU_CALLERS_H */
