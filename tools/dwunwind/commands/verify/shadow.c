// SPDX-License-Identifier: GPL-2.0
/*
 * Calls are kept by their place on the stack, not in a list. So longjmp(), an
 * exception and a switch between coroutines are all alike: the SP that they
 * arrive with names the call that has thereby returned.
 *
 * Code that is about to leave in such a way rightly names the place where it
 * will arrive as its caller. An answer that differs from the call is therefore
 * only a doubt, until the function is seen to leave.
 */
#include "shadow.h"

#include <search.h>

static int by_key(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return compare(a->key, b->key);
}

static struct call *find_call(struct shadow *shadow, unsigned long key)
{
	/* The key is a call's first member, and all that by_key() reads. */
	struct call **found = tfind(&key, &shadow->calls, by_key);

	return found ? *found : NULL;
}

struct call *shadow_parent(struct shadow *shadow, const struct call *call)
{
	return find_call(shadow, call->parent);
}

void shadow_doubt(struct call *call, const struct mismatch *mismatch)
{
	if (mismatch_known(mismatch))
		return;
	for (size_t i = 0; i < call->nr_doubts; i++) {
		const struct mismatch *m = &call->doubts[i];

		if (m->site.offset == mismatch->site.offset &&
		    m->site.file == mismatch->site.file &&
		    m->kind == mismatch->kind)
			return;
	}
	*array_add(call->doubts, call->nr_doubts) = *mismatch;
}

/* @arrival is where the function went, or NULL if it never left by itself. */
static void judge(struct call *call, const struct state *arrival)
{
	bool elsewhere = arrival && (arrival->pc != call->back.pc ||
				     arrival->sp != call->back.sp);

	for (size_t i = 0; i < call->nr_doubts; i++) {
		struct mismatch *m = &call->doubts[i];

		if (m->kind == MISMATCH_REGISTER ||
		    m->kind == MISMATCH_NEEDED_REGISTER) {
			/* No CFI can undo what the function itself does not. */
			if (elsewhere ||
			    (arrival && arrival->regs.r[m->reg] != m->wanted))
				continue;
		} else if (elsewhere && m->found == arrival->pc) {
			continue;
		} else if (elsewhere && m->kind == MISMATCH_CALLER) {
			m->kind = MISMATCH_SWITCH;
		}
		mismatch_add(m);
	}
	free(call->doubts);
	call->doubts = NULL;
	call->nr_doubts = 0;
}

static void free_call(void *call)
{
	judge(call, NULL);
	free(call);
}

static void drop_call(struct shadow *shadow, struct call *call)
{
	tdelete(call, &shadow->calls, by_key);
	free_call(call);
}

static void push_call(struct shadow *shadow, unsigned long key,
		      unsigned long site, const struct state *back)
{
	struct call *call = xcalloc(1, sizeof(*call));
	struct call *stale = find_call(shadow, key);

	call->key = key;
	call->parent = shadow->top && shadow->top != stale ? shadow->top->key :
							     0;
	call->site = site;
	call->back = *back;
	if (stale)
		drop_call(shadow, stale);
	must(tsearch(call, &shadow->calls, by_key));
	shadow->top = call;
}

static bool is_open(struct shadow *shadow, const struct call *wanted)
{
	const struct call *call = shadow->top, *slow = call;

	/* Stacks that have been abandoned and reused can form a loop. */
	for (bool both = false; call && call != wanted; both = !both) {
		call = shadow_parent(shadow, call);
		if (both)
			slow = shadow_parent(shadow, slow);
		if (call == slow)
			return false;
	}
	return call;
}

/* The top function has left, and @ended, if not NULL, has come to its end. */
static void arrive(struct shadow *shadow, struct call *ended,
		   const struct state *after)
{
	if (shadow->top)
		judge(shadow->top, after);
	shadow->top = ended ? shadow_parent(shadow, ended) : NULL;
	if (ended)
		drop_call(shadow, ended);
}

static void jump(struct shadow *shadow, const struct state *after)
{
	struct call *ended = find_call(shadow, after->sp), *top = shadow->top;

	/* A tail call, a jump table or a PLT stays within the same call. */
	if (top && after->sp < top->back.sp &&
	    (!top->switched || machine_owns_frame(after, top->back.sp)))
		return;
	if (ended && ended->back.pc != after->pc && !is_open(shadow, ended))
		ended = NULL;
	arrive(shadow, ended, after);
}

void shadow_step(struct shadow *shadow, struct space *space, enum effect effect,
		 const struct state *before, const struct state *after)
{
	struct call *top = shadow->top;
	struct state back;

	/* A system call that restarts runs in place of the next instruction. */
	switch (effect) {
	case EFFECT_CALL:
		if (after->sp < before->sp &&
		    machine_get_caller(space, after, &back))
			push_call(shadow, back.sp, before->pc, &back);
		break;
	case EFFECT_RETURN:
	case EFFECT_JUMP:
		if (after->pc != before->pc)
			jump(shadow, after);
		break;
	case EFFECT_LOAD_SP:
		if (top && (after->sp < before->sp || after->sp > top->back.sp))
			top->switched = true;
		break;
	case EFFECT_SIGRETURN:
		arrive(shadow, top && top->back.sp == after->sp ? top : NULL,
		       after);
		break;
	default:
		break;
	}
}

/* The trampoline seems to have been called, and then to call the handler. */
void shadow_signal(struct shadow *shadow, struct space *space,
		   const struct state *handler)
{
	struct state interrupted, trampoline;

	if (!machine_get_caller(space, handler, &trampoline) ||
	    !machine_get_interrupted(space, handler, &interrupted)) {
		shadow->top = NULL;
		return;
	}
	push_call(shadow, trampoline.sp + 1, interrupted.pc, &interrupted);
	push_call(shadow, trampoline.sp, trampoline.pc, &trampoline);
}

static struct shadow *copying_to;

static void copy_call(const void *node, VISIT visit, int depth)
{
	struct call *copy;

	if (visit != postorder && visit != leaf)
		return;
	copy = xcalloc(1, sizeof(*copy));
	*copy = **(struct call *const *)node;
	copy->doubts = NULL;
	copy->nr_doubts = 0;
	must(tsearch(copy, &copying_to->calls, by_key));
}

void shadow_fork(struct shadow *child, const struct shadow *parent)
{
	copying_to = child;
	twalk(parent->calls, copy_call);
	child->top = parent->top ? find_call(child, parent->top->key) : NULL;
}

void shadow_clear(struct shadow *shadow)
{
	tdestroy(shadow->calls, free_call);
	*shadow = (struct shadow){};
}
