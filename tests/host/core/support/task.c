// SPDX-License-Identifier: GPL-2.0
#include "support/task.h"

#include <assert.h>

#include "core/walk/learn.h"
#include "core/walk/run.h"
#include "core/walk/user.h"

/* What one frame may cost, apart from the walk's budget for expressions. */
#define MAX_READS_PER_FRAME 1200
/* At worst, each instruction moves the window on the code a few times. */
#define MAX_READS_PER_INSN 64
/* What a frame may add to the work, once the walk has used up its limit. */
#define MAX_WORK_PER_FRAME 16
/* A method that has begun is finished. */
#define MAX_OVERDRAFT 64
#define MAX_LEARNING_WALKS 8
#define PSEUDO_REG 46
#define PSEUDO_VALUE 4

static struct dwu_cache cache;
static struct dwu_store store;
static struct dwu_code_reader reader;
static struct dwu_counts counts;

static struct task *task_of(struct dwu_walk *w)
{
	return container_of(w, struct task, walk);
}

static struct dwu_found find(struct dwu_walk *w, struct dwu_frame *frame)
{
	unsigned long site = dwu_frame_site(frame);

	if (site - JIT < TEXT_SIZE)
		return (struct dwu_found){ task_of(w)->jit_awaits_table ?
						   &dwu_rule_no_table :
						   &dwu_rule_no_cfi };
	if (site - CODE >= TEXT_SIZE)
		return (struct dwu_found){};
	return dwu_user_rule(w, frame, task_of(w)->table, frame->pc);
}

static bool copy(const void *from, size_t limit, unsigned long offset,
		 unsigned int size, unsigned long *value)
{
	if (offset >= limit || size > limit - offset)
		return false;
	*value = 0;
	memcpy(value, from + offset, size);
	return true;
}

static bool read_any(struct dwu_walk *w, unsigned long addr, unsigned int size,
		     unsigned long *value)
{
	struct task *task = task_of(w);

	assert(size == 1 || size == 2 || size == 4 || size == 8);
	task->nr_reads++;
	if (addr - task->unmapped < FUNCTION)
		return false;
	return copy(task->stack, task->stack_words * 8, addr - STACK, size,
		    value) ||
	       copy(task->text, TEXT_SIZE, addr - CODE, size, value) ||
	       copy(task->text, TEXT_SIZE, addr - JIT, size, value);
}

/* In the kernel this is a bare load, so the walk must have checked @addr. */
static bool peek(struct dwu_walk *w, unsigned long addr, unsigned long *value)
{
	assert(addr >= w->stack_first && addr <= w->stack_last);
	memcpy(value, (u8 *)task_of(w)->stack + (addr - STACK), sizeof(*value));
	return true;
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	*regs = task_of(w)->regs;
}

static struct dwu_code_key code_key(struct dwu_walk *w, unsigned long pc)
{
	bool in_file = pc - CODE < TEXT_SIZE;

	return (struct dwu_code_key){
		pc + (in_file ? 0xa54ff53a5f1d36f1 : w->salt), in_file, !in_file
	};
}

static bool pseudo_reg(struct dwu_walk *w, u64 reg, unsigned long *value)
{
	*value = PSEUDO_VALUE;
	return reg == PSEUDO_REG;
}

static enum dwu_pause follow(struct dwu_walk *w, struct dwu_output *out)
{
	return dwu_follow(w, out, peek, dwu_read_word, dwu_strip_nothing);
}

struct dwu_walk *task_begin(struct task *task, bool keep_cache, bool may_fill)
{
	static const struct dwu_walk_ops ops = {
		.find = find,
		.read = read_any,
		.first_regs = first_regs,
		.code_key = code_key,
		.pseudo_reg = pseudo_reg,
	};

	assert(task->regs.r[TASK_ABI.sp] >= STACK);
	if (!keep_cache) {
		memset(&cache, 0, sizeof(cache));
		memset(&store, 0, sizeof(store));
	}
	dwu_code_reader_init(&reader, &TASK_ABI, dwu_read_code_by_words,
			     &task->walk);
	task->nr_reads = 0;
	task->walk = (struct dwu_walk){
		.at = { .pc = task->pc,
			.sp = task->regs.r[TASK_ABI.sp],
			.fp = task->regs.r[TASK_ABI.fp],
			.exact = !task->pc_is_return_address },
		.stack_first = STACK,
		.stack_last = STACK + (task->stack_words - 1) * 8,
		.salt = 0x3c6ef372fe94f82b * (task->process + 1UL),
		.cache = &cache,
		.may_fill = may_fill,
		.is_learning = !task->is_sampled,
		.counts = memset(&counts, 0, sizeof(counts)),
		.regs = &task->walk_regs[0],
		.spare = &task->walk_regs[1],
		.other_source = DWU_FROM_CODE,
		.reader = task->reads_code ? &reader : NULL,
		.store = &store,
		.ops = &ops,
		.abi = &TASK_ABI,
	};
	dwu_walk_begin(&task->walk, find);
	return &task->walk;
}

unsigned int task_run(struct task *task, unsigned long *store,
		      unsigned int size)
{
	return dwu_walk_run(&task->walk, store, size, follow, find);
}

static void finish(struct task *task, struct trace *trace)
{
	struct dwu_walk *w = &task->walk;

	trace->end = w->end;
	trace->nr_dwarf = w->counts->frames[DWU_FROM_DWARF];
	trace->nr_fallback = dwu_count_fallback(w->counts);
	trace->nr_records = w->counts->frames[DWU_FROM_RECORD];
	assert(trace->nr_dwarf + trace->nr_fallback == trace->count);
	assert(!w->end == (trace->count == MAX_FRAMES));
	assert(task->nr_reads <= (trace->count + 1) * MAX_READS_PER_FRAME +
					 w->nr_expr_steps +
					 w->work * MAX_READS_PER_INSN);
	assert(w->work <=
	       (w->is_unhurried ? DWU_UNHURRIED_WORK :
				  DWU_SAMPLE_WORK << w->abi->work_shift) +
		       MAX_OVERDRAFT + trace->count * MAX_WORK_PER_FRAME);
	trace->work = w->work;
	trace->methods = 0;
	for (enum dwu_method i = 0; i < DWU_NR_METHODS; i++)
		trace->methods |= !!w->counts->methods[i] << i;
	/* What is learnt then takes a later walk further. */
	trace->ran_out = trace->methods &&
			 (w->wants_time || dwu_work_left(w) <= 0);

	/* A PC is in code, or just past a call at its very end. */
	for (unsigned int i = 0; i < trace->count; i++)
		assert(trace->pcs[i] - CODE <= TEXT_SIZE ||
		       trace->pcs[i] - JIT <= TEXT_SIZE);
	for (unsigned int reg = 0; reg < TASK_ABI.nr_regs; reg++)
		if (dwu_walk_reg(w, reg, &trace->regs.r[reg]))
			trace->regs.known |= 1U << reg;
	trace->had_time_for_regs = !w->reader || !dwu_is_out_of_time(w);
}

static struct trace trace_by_runs(struct task *task, unsigned int batch)
{
	struct trace trace = {};

	while (trace.count < MAX_FRAMES && !task->walk.end)
		trace.count += task_run(task, trace.pcs + trace.count, batch);
	finish(task, &trace);
	return trace;
}

/*
 * An address that CFI has once given is in the cache, and so passes for a return
 * address with no call before it. A rule from code may then lead to it, too.
 */
static bool parts_at_planted_address(const struct trace *warm,
				     const struct trace *cold)
{
	unsigned long target;
	unsigned int i = 0;

	while (i < warm->count && warm->pcs[i] == cold->pcs[i])
		i++;
	return i < warm->count && warm->nr_fallback &&
	       !dwu_follows_call(&reader, warm->pcs[i], &target);
}

/* In a made-up stack, one piece of code can need two rules, which oust each other. */
static bool passes_code_twice(const struct task *task,
			      const struct trace *trace)
{
	for (unsigned int i = 0; i < trace->count; i++) {
		if (trace->pcs[i] == task->pc)
			return true;
		for (unsigned int j = 0; j < i; j++)
			if (trace->pcs[i] == trace->pcs[j])
				return true;
	}
	return trace->is_interrupted_again;
}

static void check_same_frames(const struct trace *a, const struct trace *b)
{
	assert(a->count == b->count && a->end == b->end);
	assert(!memcmp(a->pcs, b->pcs, sizeof(a->pcs)));
	assert(a->nr_dwarf == b->nr_dwarf);
}

static void check_same(const struct task *task, const struct trace *a,
		       const struct trace *b)
{
	if (parts_at_planted_address(a, b) || a->ran_out || b->ran_out)
		return;
	/* All has been learnt, so a search that succeeds has ousted such a rule. */
	if (passes_code_twice(task, b) &&
	    (a->methods | b->methods) & ~(1U << DWU_BY_NOTHING))
		return;
	check_same_frames(a, b);
	if (!a->had_time_for_regs || !b->had_time_for_regs)
		return;
	assert(a->regs.known == b->regs.known);
	assert(!memcmp(a->regs.r, b->regs.r, sizeof(a->regs.r)));
}

/*
 * Single steps never take the hot loop, and so check it. But they evaluate
 * other expressions than a run does, so either may use up the budget alone.
 */
static void check_steps(struct task *task, const struct trace *expected)
{
	struct trace trace = {};
	struct dwu_walk *w;

	memset(&cache, 0, sizeof(cache));
	w = task_begin(task, true, false);
	while (trace.count < MAX_FRAMES && dwu_walk_step(w))
		trace.pcs[trace.count++] = w->at.pc;
	finish(task, &trace);
	if (w->nr_expr_steps < DWU_MAX_EXPR_STEPS)
		check_same(task, &trace, expected);
}

static struct trace trace_uncached(struct task *task, bool keep_store)
{
	struct trace trace = {};

	task_begin(task, keep_store, false);
	while (trace.count < MAX_FRAMES &&
	       task_run(task, trace.pcs + trace.count, 1)) {
		trace.is_interrupted_again |= task->walk.at.exact;
		trace.count++;
	}
	finish(task, &trace);
	return trace;
}

struct trace task_trace(struct task *task)
{
	struct trace cold = trace_uncached(task, false), learnt, other;
	bool spent_expressions = task->walk.nr_expr_steps >= DWU_MAX_EXPR_STEPS;
	static struct dwu_store before;
	int walks = 0;

	/* Walk until there is nothing more to learn. */
	do {
		before = store;
		learnt = trace_uncached(task, true);
		if (++walks == MAX_LEARNING_WALKS)
			return cold;
	} while (memcmp(&before, &store, sizeof(store)));
	if (!cold.ran_out && !learnt.ran_out && !passes_code_twice(task, &cold))
		check_same_frames(&cold, &learnt);

	/* With the cache empty, full, and as a walk that has interrupted another. */
	for (int pass = 0; pass < 3; pass++) {
		task_begin(task, true, pass < 2);
		other = trace_by_runs(task, pass < 2 ? MAX_FRAMES : 2);
		check_same(task, &other, &learnt);
	}
	store = before;
	if (!spent_expressions)
		check_steps(task, &learnt);
	return cold;
}
