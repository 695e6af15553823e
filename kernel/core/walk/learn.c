// SPDX-License-Identifier: GPL-2.0
/*
 * Reading code costs a hundred times more than a step, so its results are kept.
 * A JIT rewrites code with no change of mapping. A result for such code is used
 * again only while the bytes that it most depends on are the same. A rule for a
 * file's code also serves other processes that map the file.
 */
#include "core/walk/learn.h"

#include "core/code/runtimes.h"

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

static bool keeps_lessons(const struct dwu_walk *w)
{
	return w->may_fill && w->lessons;
}

static u64 shared_key(struct dwu_walk *w, unsigned long pc)
{
	return w->ops->shared_key ? w->ops->shared_key(w, pc) : 0;
}

/* Returns the first of the two places for @key. The second is the next to go. */
static struct dwu_lesson *bucket_of(struct dwu_walk *w, u64 key, bool exact)
{
	u32 hash = (u32)key * 0x61c88647 >> 16 & ~1;

	if (exact)
		return &w->lessons->exact[hash % DWU_EXACT_LESSONS];
	return &w->lessons->returns[hash % DWU_LESSONS];
}

static struct dwu_lesson *find(struct dwu_walk *w, u64 key, bool exact)
{
	struct dwu_lesson *bucket = bucket_of(w, key, exact);

	if (bucket[1].key == key)
		swap(bucket[0], bucket[1]);
	return bucket[0].key == key ? bucket : NULL;
}

static struct dwu_lesson *recall(struct dwu_walk *w, unsigned long pc,
				 bool exact)
{
	struct dwu_lesson *kept;
	u64 key;

	if (!keeps_lessons(w))
		return NULL;
	kept = find(w, pc + w->salt, exact);
	if (kept)
		return kept;
	key = shared_key(w, pc);
	return key ? find(w, key, exact) : NULL;
}

/* Has @ra been the return address of some frame? */
bool dwu_has_learnt(struct dwu_walk *w, unsigned long ra)
{
	return recall(w, ra, false);
}

static bool is_unfinished(const struct dwu_lesson *lesson)
{
	return lesson->rule.flags & DWU_CODE_UNFINISHED;
}

/*
 * Does @rule lead to the nearest return address on the stack? Then it skips no
 * frame, and a weak sign in the code is enough to trust it.
 */
static bool is_nearest(struct dwu_walk *w, const struct dwu_frame *frame,
		       const struct dwu_code_rule *rule)
{
	unsigned long slot = rule->cfa_reg == w->abi->fp ? frame->fp :
							   frame->sp;
	struct dwu_frame caller;
	unsigned long target;

	slot += rule->cfa_offset + rule->ra * sizeof(long);
	return !dwu_code_needs_regs(w->abi, rule) &&
	       dwu_no_frame_between(w, frame, slot) &&
	       dwu_holds_return_address(w, slot, &caller, &target);
}

/*
 * Settles what a glance has left in doubt by the stack, which is quicker than to
 * read on. Most of a runtime's stubs end here, and its functions that use FP.
 */
static bool guess(struct dwu_walk *w, const struct dwu_frame *frame,
		  struct dwu_code_rule *rule)
{
	const struct dwu_code_reader *r = w->reader;
	bool is_jit = !r->paths.thorough;
	struct dwu_code_rule other;

	if (is_jit && rule->method && !rule->flags &&
	    is_nearest(w, frame, rule))
		return true;
	if (is_jit && frame->exact && dwu_stub_rule(r, &other) &&
	    is_nearest(w, frame, &other)) {
		*rule = other;
		return true;
	}
	/*
	 * A compiler may point FP at a local that holds an old return address. And
	 * that of a leaf may be in a register, and in no word of the stack.
	 */
	if (!(is_jit || r->uses_fp) ||
	    (frame->exact && w->abi->link != DWU_NO_REG))
		return false;
	dwu_record_rule(w->abi, &other);
	if (!is_nearest(w, frame, &other))
		return false;
	*rule = other;
	return true;
}

/* Returns whether the result is worth keeping. */
static bool read_rule(struct dwu_walk *w, const struct dwu_frame *frame,
		      int budget, struct dwu_lesson *lesson)
{
	struct dwu_code_reader *r = w->reader;
	struct dwu_code_rule *rule = &lesson->rule;
	bool is_resumed = is_unfinished(lesson);
	bool had_time = budget >= DWU_MAX_WALK_JIT_INSNS * 3 / 4, found;
	u32 before = w->nr_insns;

	if (is_resumed) {
		r->searched = rule->cfa_offset;
		found = dwu_read_further(r, frame->pc, budget, rule);
	} else if (dwu_glance(r, frame->pc, frame->exact, budget, rule) ||
		   guess(w, frame, rule)) {
		found = true;
		had_time = true;
	} else {
		r->paths.budget -= w->nr_insns - before;
		w->nr_insns = before;
		found = dwu_read_rest(r, frame->pc, frame->exact, rule);
	}
	w->nr_insns += budget - r->paths.budget;
	lesson->witness = r->paths.witness - frame->pc;
	if (!is_resumed && r->uses_fp && rule->method != DWU_BY_RECORD)
		rule->flags |= DWU_CODE_USES_FP;
	if (found)
		return rule->method != DWU_BY_RECORD || had_time;

	/* Code with no return and no prologue is most likely a runtime's stub. */
	if (had_time && !is_resumed &&
	    (frame->exact || dwu_is_constant(w, frame->pc)) &&
	    dwu_stub_rule(r, rule))
		return true;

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
	bool constant = dwu_is_constant(w, frame->pc), keep = true;
	int budget = dwu_allowance(w, constant);
	u32 before = w->nr_insns;

	if (budget <= 0)
		return false;
	w->nr_insns += DWU_LOOK_INSNS;
	/* Each try at a page that is not there costs a fault. */
	if (frame->exact && !dwu_text_at(dwu_fresh_text(w), frame->pc, 1))
		return false;
	if (dwu_is_sigreturn(w, frame))
		lesson->rule.flags = DWU_CODE_SIGRETURN;
	else if (!frame->exact &&
		 dwu_is_outermost(w->abi, dwu_fresh_text(w), frame->pc))
		lesson->rule.flags = DWU_CODE_OUTERMOST;
	else
		keep = read_rule(w, frame, budget, lesson);
	if (constant)
		w->nr_file_insns += w->nr_insns - before;
	else
		lesson->proof = prove(w, frame->pc, lesson->witness);
	/* Another process may do better, if it has more of the pages mapped. */
	if (constant && lesson->rule.method && !w->reader->paths.text.missed)
		lesson->key = shared_key(w, frame->pc) ?: lesson->key;
	return keep;
}

/* Gets what the code says of @frame. The walk must have a reader. */
void dwu_learn(struct dwu_walk *w, const struct dwu_frame *frame,
	       struct dwu_lesson *lesson)
{
	struct dwu_lesson *kept = recall(w, frame->pc, frame->exact), *bucket;
	bool holds = kept &&
		     (!kept->proof ||
		      kept->proof == prove(w, frame->pc, kept->witness));

	if (holds)
		*lesson = *kept;
	else
		*lesson = (struct dwu_lesson){ .key = frame->pc + w->salt };

	if (holds && !is_unfinished(lesson))
		return;
	if (!study(w, frame, lesson) || !keeps_lessons(w))
		return;

	if (kept)
		kept->key = 0;
	bucket = bucket_of(w, lesson->key, frame->exact);
	if (bucket[0].key)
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
	u64 key = w->at.pc + w->salt;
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
	    w->rule == &w->uncached || w->rule->key != key ||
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
	w->rule->key = key;
}
