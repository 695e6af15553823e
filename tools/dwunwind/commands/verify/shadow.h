/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's true call stack, kept from the calls that it is seen to make. */
#ifndef TOOL_VERIFY_SHADOW_H
#define TOOL_VERIFY_SHADOW_H

#include "machine.h"
#include "mismatch.h"

/**
 * struct call - a call that has not returned, or a signal that is being handled
 * @key: a place on the stack that no other open call has; for a call, its CFA
 * @parent: the key of the call that made this one, or 0
 * @site: the address of the call instruction, or of the one interrupted
 * @back: the state that it is to return to
 * @switched: SP has been loaded with what may be another stack
 * @doubts: wrong answers about @back, to be judged by where it does return to
 * @nr_doubts: their number
 */
struct call {
	unsigned long key;
	unsigned long parent;
	unsigned long site;
	struct state back;
	bool switched;
	struct mismatch *doubts;
	size_t nr_doubts;
};

/* @top is NULL where no caller is known, as at the base of a stack. */
struct shadow {
	void *calls;
	struct call *top;
};

/* Follows one instruction, which has led from @before to @after. */
void shadow_step(struct shadow *shadow, struct space *space, enum effect effect,
		 const struct state *before, const struct state *after);
void shadow_signal(struct shadow *shadow, struct space *space,
		   const struct state *handler);

struct call *shadow_parent(struct shadow *shadow, const struct call *call);
void shadow_doubt(struct call *call, const struct mismatch *mismatch);

void shadow_fork(struct shadow *child, const struct shadow *parent);

/* Reports what is still in doubt, and leaves @shadow empty. */
void shadow_clear(struct shadow *shadow);

#endif /* TOOL_VERIFY_SHADOW_H */
