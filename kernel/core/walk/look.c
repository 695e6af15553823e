// SPDX-License-Identifier: GPL-2.0
#include "core/walk/look.h"

#include "core/code/runtimes.h"

/* What it costs to look at a word, counted in instructions read. */
#define WORD_INSNS 1

/* A reader's &dwu_text.read for an environment that has nothing faster. */
unsigned int dwu_read_code_by_words(void *walk, unsigned long addr,
				    void *buffer, unsigned int size)
{
	unsigned int done = 0;

	while (done < size) {
		unsigned int skip = (addr + done) % sizeof(long);
		unsigned int part =
			min_t(u32, sizeof(long) - skip, size - done);
		unsigned long word;

		if (!dwu_read_word(walk, addr + done - skip, &word))
			break;
		memcpy(buffer + done, (u8 *)&word + skip, part);
		done += part;
	}
	return done;
}

/*
 * Returns how many instructions the walk may still read for one frame. A JIT's
 * code is read again and again for as long as a profile runs, so it is allowed
 * less than a file's, which is soon all known.
 */
int dwu_allowance(const struct dwu_walk *w, bool constant)
{
	int left = DWU_MAX_WALK_INSNS - (int)w->nr_insns;

	if (!constant)
		return DWU_MAX_WALK_JIT_INSNS -
		       (int)(w->nr_insns - w->nr_file_insns);
	/* With so little, the reader would take the code for a JIT's. */
	if (left <= DWU_MAX_WALK_JIT_INSNS)
		return min(left, 0);
	return min(left, DWU_MAX_FRAME_INSNS);
}

/*
 * Returns the count of instructions at which a search of the stack for the caller
 * of @pc has to stop. It may overdraw, since reading in vain spends all there is.
 */
u32 dwu_search_limit(struct dwu_walk *w, unsigned long pc)
{
	int left = dwu_allowance(w, dwu_is_constant(w, pc));

	return w->nr_insns + max(left + DWU_MAX_OVERDRAFT_INSNS, 0);
}

/* Is @frame in the code that a signal handler returns to? */
bool dwu_is_sigreturn(struct dwu_walk *w, const struct dwu_frame *frame)
{
	return w->reader && w->abi->signal &&
	       w->abi->signal->is_trampoline(dwu_fresh_text(w), frame->pc,
					     frame->exact);
}

/* @target is as for dwu_follows_call(). @frame is known to be in code. */
bool dwu_is_return_address(struct dwu_walk *w, const struct dwu_frame *frame,
			   unsigned long *target)
{
	struct dwu_text *text = &w->reader->paths.text;

	*target = 0;
	w->nr_insns += DWU_LOOK_INSNS;
	return dwu_follows_call(w->reader, frame->pc, target) ||
	       dwu_is_interpreter_return(w->abi, text, frame->pc) ||
	       dwu_is_goroutine_exit(w->abi, text, frame->pc) ||
	       dwu_is_sigreturn(w, frame);
}

/* Sets @caller as if the word at @slot were its return address. */
bool dwu_holds_return_address(struct dwu_walk *w, unsigned long slot,
			      struct dwu_frame *caller, unsigned long *target)
{
	*caller = (struct dwu_frame){
		.sp = slot + sizeof(long),
		.fp = w->at.fp,
		.source = DWU_FROM_CODE,
	};
	w->nr_insns += WORD_INSNS;
	return dwu_read_word(w, slot, &caller->pc) &&
	       w->ops->find(w, caller).rule &&
	       dwu_is_return_address(w, caller, target);
}

/*
 * Is there no return address from @frame's SP up to @end? Then no other frame can
 * lie between. A stale one, or a word or code that cannot be read, makes this say
 * no. That only cuts a stack short.
 */
bool dwu_no_frame_between(struct dwu_walk *w, const struct dwu_frame *frame,
			  unsigned long end)
{
	struct dwu_frame word = { .source = DWU_FROM_CODE };
	unsigned long target;
	u32 limit;

	if (end - frame->sp > DWU_MAX_SEARCH_WORDS * sizeof(long))
		return false;
	limit = dwu_search_limit(w, frame->pc);
	for (word.sp = frame->sp; word.sp < end;) {
		w->nr_insns += WORD_INSNS;
		if (w->nr_insns >= limit ||
		    !dwu_read_word(w, word.sp, &word.pc))
			return false;
		word.sp += sizeof(long);
		if (w->ops->find(w, &word).rule &&
		    (dwu_is_return_address(w, &word, &target) ||
		     !dwu_text_at(&w->reader->paths.text, word.pc - 1, 1)))
			return false;
	}
	return true;
}
