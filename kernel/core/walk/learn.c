// SPDX-License-Identifier: GPL-2.0
/*
 * Reading code costs a hundred times more than a step, so its results are kept.
 * A JIT rewrites code with no change of mapping. A result for such code is used
 * again only while the bytes that it most depends on are the same.
 */
#include "core/walk/learn.h"

#include "core/code/runtimes.h"

/* Code may have changed since the last look, or be another task's. */
static struct dwu_text *fresh_text(struct dwu_walk *w)
{
	w->reader->paths.text.size = 0;
	return &w->reader->paths.text;
}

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

/* Is @frame in the code that a signal handler returns to? */
bool dwu_is_sigreturn(struct dwu_walk *w, const struct dwu_frame *frame)
{
	return w->reader && w->abi->signal &&
	       w->abi->signal->is_trampoline(fresh_text(w), frame->pc,
					     frame->exact);
}

static bool is_constant(struct dwu_walk *w, unsigned long pc)
{
	return w->ops->is_constant && w->ops->is_constant(w, pc);
}

/*
 * A JIT's code is read again and again for as long as a profile runs, so it is
 * allowed less than a file's, which is soon all known.
 */
static int allowance(const struct dwu_walk *w, bool constant)
{
	int limit = constant ? DWU_MAX_WALK_INSNS : DWU_MAX_WALK_JIT_INSNS;
	int left = limit - (int)w->nr_insns;

	/* With so little, the reader would take the code for a JIT's. */
	if (constant && left <= DWU_MAX_WALK_JIT_INSNS)
		return 0;
	return min(left, DWU_MAX_FRAME_INSNS);
}

/* Returns how many instructions the walk may still read at @pc. */
int dwu_reading_allowance(struct dwu_walk *w, unsigned long pc)
{
	return allowance(w, is_constant(w, pc));
}

static __always_inline u64 mix_in(struct dwu_walk *w, u64 hash,
				  unsigned long addr)
{
	unsigned long low = 0, high = 0;

	addr &= ~(sizeof(long) - 1);
	if (dwu_read_word(w, addr, &low))
		dwu_read_word(w, addr + sizeof(long), &high);
	hash = (hash ^ low) * 0x61c8864680b583ebULL;
	return (hash ^ hash >> 32 ^ high) * 0x61c8864680b583ebULL;
}

/* Covers the end of a call at @pc, what follows it, and the witness. */
static u32 prove(struct dwu_walk *w, unsigned long pc, s32 witness)
{
	return mix_in(w, mix_in(w, w->salt, pc - 4), pc + witness) >> 32 | 1;
}

/* Returns the first of the two places where @frame's lesson may be, or NULL. */
static struct dwu_lesson *bucket_of(struct dwu_walk *w, unsigned long pc,
				    bool exact)
{
	u32 hash = (u32)(pc + w->salt) * 0x61c88647 >> 16 & ~1;

	if (!w->may_fill || !w->lessons)
		return NULL;
	if (exact)
		return &w->lessons->exact[hash % DWU_EXACT_LESSONS];
	return &w->lessons->returns[hash % DWU_LESSONS];
}

static struct dwu_lesson *find_in(struct dwu_lesson *bucket, u64 key)
{
	if (!bucket || bucket[0].key == key)
		return bucket;
	return bucket[1].key == key ? &bucket[1] : NULL;
}

/* Has @ra been the return address of some frame? */
bool dwu_has_learnt(struct dwu_walk *w, unsigned long ra)
{
	return find_in(bucket_of(w, ra, false), ra + w->salt);
}

static bool is_unfinished(const struct dwu_lesson *lesson)
{
	return lesson->rule.flags & DWU_CODE_UNFINISHED;
}

/* Returns whether the result is worth keeping. */
static bool read_rule(struct dwu_walk *w, const struct dwu_frame *frame,
		      int budget, struct dwu_lesson *lesson)
{
	struct dwu_code_reader *r = w->reader;
	struct dwu_code_rule *rule = &lesson->rule;
	bool is_resumed = is_unfinished(lesson);
	bool had_time = budget >= DWU_MAX_WALK_JIT_INSNS * 3 / 4, found;

	if (is_resumed) {
		r->searched = rule->cfa_offset;
		found = dwu_read_further(r, frame->pc, budget, rule);
	} else {
		found = dwu_read_rule(r, frame->pc, frame->exact, budget, rule);
		if (r->uses_fp && rule->method != DWU_BY_RECORD)
			rule->flags |= DWU_CODE_USES_FP;
	}
	w->nr_insns += budget - r->paths.budget;
	lesson->witness = r->paths.witness - frame->pc;
	if (found)
		return rule->method != DWU_BY_RECORD || had_time;

	/*
	 * Code with no return and no prologue, which ends in an indirect jump, is
	 * most likely a runtime's stub. That is too weak without the checks.
	 */
	if (w->abi->link == DWU_NO_REG && had_time && !is_resumed &&
	    r->paths.jump_sp >= 0 &&
	    (frame->exact || is_constant(w, frame->pc))) {
		*rule = (struct dwu_code_rule){
			.cfa_reg = w->abi->sp,
			.cfa_offset = r->paths.jump_sp + sizeof(long),
			.ra = -1,
			.method = DWU_BY_GUESSED_RETURN,
		};
		return true;
	}

	/* With more code, or more time, a later walk may do better. */
	*rule = (struct dwu_code_rule){};
	if (r->searched && !frame->exact) {
		rule->flags = DWU_CODE_UNFINISHED;
		rule->cfa_offset = r->searched;
	}
	return !r->paths.text.missed &&
	       (r->paths.budget > 0 || had_time || is_unfinished(lesson));
}

/* Begins @lesson, or goes on with it. Returns whether it is worth keeping. */
static noinline bool study(struct dwu_walk *w, const struct dwu_frame *frame,
			   struct dwu_lesson *lesson)
{
	bool constant = is_constant(w, frame->pc), keep = true;
	int budget = allowance(w, constant);

	if (budget <= 0)
		return false;
	w->nr_insns += DWU_LOOK_INSNS;
	/* Each try at a page that is not there costs a fault. */
	if (frame->exact && !dwu_text_at(fresh_text(w), frame->pc, 1))
		return false;
	if (dwu_is_sigreturn(w, frame))
		lesson->rule.flags = DWU_CODE_SIGRETURN;
	else if (!frame->exact &&
		 dwu_is_outermost(w->abi, fresh_text(w), frame->pc))
		lesson->rule.flags = DWU_CODE_OUTERMOST;
	else
		keep = read_rule(w, frame, budget, lesson);
	if (!constant)
		lesson->proof = prove(w, frame->pc, lesson->witness);
	return keep;
}

/* Gets what the code says of @frame. The walk must have a reader. */
void dwu_learn(struct dwu_walk *w, const struct dwu_frame *frame,
	       struct dwu_lesson *lesson)
{
	struct dwu_lesson *bucket = bucket_of(w, frame->pc, frame->exact);
	struct dwu_lesson *kept = find_in(bucket, frame->pc + w->salt);
	bool holds = kept &&
		     (!kept->proof ||
		      kept->proof == prove(w, frame->pc, kept->witness));

	if (holds)
		*lesson = *kept;
	else
		*lesson = (struct dwu_lesson){ .key = frame->pc + w->salt };

	if (!holds || is_unfinished(lesson)) {
		if (!study(w, frame, lesson) || !bucket)
			return;
	} else if (kept == bucket) {
		return;
	}
	/* The second of the two is the next to go. */
	if (kept != bucket)
		bucket[1] = bucket[0];
	bucket[0] = *lesson;
}

/*
 * Puts the current frame's rule in the rule cache, for the hot loop to follow,
 * if it is plain and its code is constant. It has just led to a real caller.
 */
void dwu_cache_lesson(struct dwu_walk *w, const struct dwu_lesson *lesson)
{
	const struct dwu_code_rule *code = &lesson->rule;
	int word = w->abi->word_size;
	int ra = code->ra * word, fp = code->fp * word;
	bool from_fp = code->cfa_reg == w->abi->fp;
	struct dwu_rule rule = {
		.cfa_offset = code->cfa_offset,
		.ra_offset = ra,
		.fp_offset = fp | DWU_NOT_DWARF | from_fp * DWU_FROM_FP,
	};

	if (lesson->proof || code->flags & ~DWU_CODE_USES_FP || !w->may_fill ||
	    code->method == DWU_BY_RECORD || w->other_source != DWU_FROM_CODE ||
	    w->rule == &w->uncached || w->rule->key != lesson->key ||
	    w->rule->ra_offset != -1)
		return;
	/* As dwu_follow() expects of a plain rule. */
	if (code->cfa_offset != (u16)code->cfa_offset || ra != (s16)ra ||
	    fp != (s16)fp ||
	    (!from_fp && (code->cfa_reg != w->abi->sp ||
			  code->cfa_offset + min(ra, fp) < 0)))
		return;

	/* A walk that interrupts this one must not see half of it. */
	w->rule->key = 0;
	barrier();
	dwu_cached_set(w->rule, &rule);
	barrier();
	w->rule->key = lesson->key;
}
