/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk over a stack of this machine. It takes no lock and allocates nothing.
 *
 * Plain steps track only PC, SP and FP. When a rule needs more, the walk goes
 * over those frames again from its anchor, the last frame where it knew all
 * that could be known. The anchor then moves up, so this stays linear.
 *
 * An environment (the kernel, a user task, the tool) plugs in like this:
 *
 *	once:	   set @ops, @abi, @cache, @may_fill, @counts, @regs and @spare;
 *		   and @reader and @store, to go on where there is no CFI
 *	each walk: set @at, @salt and the stack's bounds, call dwu_walk_begin(),
 *		   and then dwu_walk_run() from run.h, or dwu_walk_step()
 */
#ifndef DWU_WALK_H
#define DWU_WALK_H

#include "core/bounds.h"
#include "core/code/rule.h"
#include "core/walk/cache.h"

/* How a frame was found. */
enum dwu_source {
	DWU_FROM_START,
	DWU_FROM_DWARF,
	DWU_FROM_ORC, /* a table that was built from the kernel's ORC data */
	DWU_FROM_CODE,
	DWU_FROM_RECORD, /* through the frame pointer */
	DWU_FROM_FALLBACK, /* by the environment, as with the kernel's unwinder */
	DWU_NR_SOURCES
};

/* Why a walk ended. */
enum dwu_end {
	DWU_GOING,
	DWU_END_COMPLETE,
	DWU_END_DEPTH_LIMIT,
	DWU_END_NO_TABLE,
	DWU_END_NO_CFI,
	DWU_END_BAD_STACK, /* memory that is unreadable, or is not the stack */
	DWU_END_BAD_RULE, /* a rule that cannot be evaluated */
	DWU_END_BAD_PC, /* a return address that is not in code */
	DWU_END_NO_PROGRESS,
	DWU_NR_ENDS
};

/*
 * @fp is 0 where it is not known. An @exact PC is not a return address. With
 * @sp_is_bound, SP is at least @sp, and only FP can lead on from there. With
 * @is_unbuilt, the function has made a call before it has made its frame.
 */
struct dwu_frame {
	unsigned long pc;
	unsigned long sp;
	unsigned long fp;
	bool exact;
	bool sp_is_bound;
	bool is_unbuilt;
	u8 source;
};

/* The instruction that the frame is in: a call may be a function's last. */
static inline unsigned long dwu_frame_site(const struct dwu_frame *frame)
{
	return frame->pc - !frame->exact;
}

/* By DWARF number. A frame's own SP and FP count for more than these. */
struct dwu_regs {
	u32 known;
	unsigned long r[DWU_NR_REGS];
};

/*
 * What walks add up to. A miss is a frame whose rule was not in the cache.
 * @methods counts the searches for a rule, by the method that has found it.
 */
struct dwu_counts {
	unsigned long frames[DWU_NR_SOURCES];
	unsigned long misses;
	unsigned long ends[DWU_NR_ENDS];
	unsigned long methods[DWU_NR_METHODS];
};

/* All the frames that did not come from DWARF. */
static inline unsigned long dwu_count_fallback(const struct dwu_counts *counts)
{
	unsigned long sum = 0;

	for (unsigned int i = DWU_FROM_DWARF + 1; i < DWU_NR_SOURCES; i++)
		sum += counts->frames[i];
	return sum;
}

struct dwu_code_reader;
struct dwu_store;
struct dwu_walk;

/* @rule is NULL if the PC is not in code. @table has its saves, if it has any. */
struct dwu_found {
	const struct dwu_rule *rule;
	const struct dwu_table *table;
};

/*
 * If code is @in_file and cannot change, @value is its offset plus a random number
 * for the file. Otherwise it is its address plus one for the address space.
 * Code that @is_generated has never been a file's, as one with a breakpoint has.
 */
struct dwu_code_key {
	u64 value;
	bool in_file;
	bool is_generated;
};

typedef struct dwu_found (*dwu_find_t)(struct dwu_walk *w,
				       struct dwu_frame *frame);

/**
 * struct dwu_walk_ops - an environment
 * @find: returns the rule for @frame. It may first correct the PC. Answers
 *	other than &dwu_rule_no_table must hold as long as the salt does.
 * @read: gets 1, 2, 4 or 8 bytes, zero-extended, or fails. It alone decides
 *	what memory a rule can see.
 * @first_regs: gets the first frame's registers; seldom called
 * @fallback: optional, and unused with a reader; finds a caller that CFI did not give. It returns
 *	%DWU_GOING with @caller and whatever it knows of @regs filled in,
 *	%DWU_END_COMPLETE, or anything else if it cannot. It may move the
 *	stack's bounds, and must if @caller's SP is below them.
 * @pseudo_reg: optional; gets a register that is not a general one
 * @code_key: needed with a reader; returns the key in the store for the code at @pc
 * @has_time: optional; may a walk that is not learning take long?
 * @stack_base: optional; returns the SP with which the program began
 */
struct dwu_walk_ops {
	dwu_find_t find;
	bool (*read)(struct dwu_walk *w, unsigned long addr, unsigned int size,
		     unsigned long *value);
	void (*first_regs)(struct dwu_walk *w, struct dwu_regs *regs);
	enum dwu_end (*fallback)(struct dwu_walk *w, struct dwu_frame *caller,
				 struct dwu_regs *regs);
	bool (*pseudo_reg)(struct dwu_walk *w, u64 reg, unsigned long *value);
	struct dwu_code_key (*code_key)(struct dwu_walk *w, unsigned long pc);
	bool (*has_time)(struct dwu_walk *w);
	unsigned long (*stack_base)(struct dwu_walk *w);
};

/**
 * struct dwu_walk - a walk; used by one context at a time
 * @at: the current frame
 * @rule: its rule: in @cache, or @uncached
 * @stack_first: the address of the stack's lowest word; @at's SP is not below
 * @stack_last: that of its highest, or 0 if there is no stack to read
 * @salt: see cache.h
 * @cache: likewise
 * @may_fill: this is the outermost walk that uses @cache
 * @is_learning: no later walk will have more time, or see more of the code
 * @other_source: the source of frames that come from a %DWU_NOT_DWARF rule
 * @end: why the walk ended
 * @nr_frames: frames found, after the first
 * @nr_switches: steps that did not move up the stack
 * @nr_expr_steps: operations of expressions
 * @work: machine instructions read, and other work counted as such
 * @anchor_nr_frames: @nr_frames at @anchor
 * @stalled: the step to @anchor left SP as it was
 * @has_first_regs: @ops->first_regs() has been called
 * @is_unhurried: it has needed to read code, and may take long to do so
 * @wants_time: a learning walk of this stack would get further
 * @caller: a plain step's result, while its rule is looked for
 * @anchor: the frame that @regs belongs to
 * @regs: see above; for the first frame, not loaded until needed
 * @spare: room for the caller's registers
 * @uncached: the rule, when it may not go in the cache
 * @reader: optional; this walk's own
 * @store: needed with @reader; what all walks have learnt
 * @counts: where it counts; no other walk may use them meanwhile
 * @ops: the environment
 * @abi: this machine's
 */
struct dwu_walk {
	struct dwu_frame at;
	struct dwu_cached_rule *rule;
	unsigned long stack_first;
	unsigned long stack_last;
	u64 salt;
	struct dwu_cache *cache;
	bool may_fill;
	bool is_learning;
	u8 other_source;
	/* clang-format off */
	struct_group(progress,
		enum dwu_end end;
		u32 nr_frames;
		u32 nr_switches;
		u32 nr_expr_steps;
		u32 work;
		u32 anchor_nr_frames;
		bool stalled;
		bool has_first_regs;
		bool is_unhurried;
		bool wants_time;
	);
	/* clang-format on */
	struct dwu_frame caller;
	struct dwu_frame anchor;
	struct dwu_regs *regs;
	struct dwu_regs *spare;
	struct dwu_cached_rule uncached;
	struct dwu_code_reader *reader;
	struct dwu_store *store;
	struct dwu_counts *counts;
	const struct dwu_walk_ops *ops;
	const struct dwu_abi *abi;
};

bool dwu_walk_step(struct dwu_walk *w);
bool dwu_walk_leap(struct dwu_walk *w, struct dwu_frame *frame);
bool dwu_walk_reg(struct dwu_walk *w, unsigned int reg, unsigned long *value);
enum dwu_kind dwu_cfi_kind(struct dwu_walk *w);
const char *dwu_end_name(enum dwu_end end);

static inline bool dwu_read_word(struct dwu_walk *w, unsigned long addr,
				 unsigned long *value)
{
	return w->ops->read(w, addr, sizeof(*value), value);
}

/* Has a sample done all the work that it may do on frames with no CFI? */
static inline bool dwu_is_out_of_time(const struct dwu_walk *w)
{
	return w->work >= DWU_SAMPLE_WORK << w->abi->work_shift &&
	       !w->is_unhurried;
}

static inline bool dwu_is_on_stack(const struct dwu_walk *w,
				   const struct dwu_frame *frame)
{
	return frame->sp >= w->stack_first &&
	       frame->sp <= w->stack_last + sizeof(long);
}

static __always_inline u8 dwu_source_of(const struct dwu_walk *w,
					bool not_dwarf)
{
	return not_dwarf ? w->other_source : DWU_FROM_DWARF;
}

/* The walk has moved up by @count frames, which all have the source of @at. */
static __always_inline void dwu_count_frames(struct dwu_walk *w, u32 count)
{
	/* UBSAN would check an array's index by a call, which the hot loop bans. */
	unsigned long *frames = w->counts->frames;

	w->nr_frames += count;
	frames[w->at.source] += count;
}

/* Caches the @rule that was found for @frame. Returns NULL if that is NULL. */
static __always_inline struct dwu_cached_rule *
dwu_resolve_miss(struct dwu_walk *w, const struct dwu_frame *frame,
		 const struct dwu_rule *rule)
{
	if (unlikely(!rule))
		return NULL;
	w->counts->misses += frame->source != DWU_FROM_START;
	if (unlikely(!w->may_fill || rule == &dwu_rule_no_table)) {
		dwu_cached_set(&w->uncached, rule);
		return &w->uncached;
	}
	if (frame->exact)
		return dwu_cache_put_exact(w->cache, frame->pc + w->salt, rule);
	return dwu_cache_put(w->cache, frame->pc + w->salt, rule);
}

/* Returns @frame's rule, or NULL if its PC is not in code. */
static __always_inline struct dwu_cached_rule *
dwu_resolve(struct dwu_walk *w, struct dwu_frame *frame, dwu_find_t find)
{
	u64 key = frame->pc + w->salt;
	struct dwu_cached_rule *cached =
		frame->exact ? dwu_cache_get_exact(w->cache, key) :
			       dwu_cache_get(w->cache, key);

	return cached ?: dwu_resolve_miss(w, frame, find(w, frame).rule);
}

/*
 * @find is the environment's, passed again so that it can be inlined. Returns
 * false if the first frame is not in known code. The walk can go on even so,
 * since it may have been a call through a wild pointer.
 */
static __always_inline bool dwu_walk_begin(struct dwu_walk *w, dwu_find_t find)
{
	memset(&w->progress, 0, sizeof(w->progress));
	w->at.source = DWU_FROM_START;
	w->at.sp_is_bound = false;
	w->at.is_unbuilt = false;
	w->rule = dwu_resolve(w, &w->at, find);
	w->anchor = w->at;
	if (likely(w->rule))
		return true;

	dwu_cached_set(&w->uncached, &dwu_rule_no_table);
	w->rule = &w->uncached;
	return false;
}

static __always_inline void dwu_count_end(const struct dwu_walk *w)
{
	w->counts->ends[w->end ?: DWU_END_DEPTH_LIMIT]++;
}

#endif /* DWU_WALK_H */
