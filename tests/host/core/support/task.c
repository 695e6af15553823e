// SPDX-License-Identifier: GPL-2.0
#include "support/task.h"

#include <assert.h>

#include "core/walk/run.h"
#include "core/walk/user.h"

/* What one frame may cost, apart from the walk's budget for expressions. */
#define MAX_READS_PER_FRAME 1200
/* At worst, each instruction moves the window on the code a few times. */
#define MAX_READS_PER_INSN 64
#define MAX_INSNS (DWU_MAX_WALK_INSNS + 64 * DWU_LOOK_INSNS)
#define PSEUDO_REG 46
#define PSEUDO_VALUE 4

static struct dwu_cache cache;
static struct dwu_lessons lessons;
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
		return (struct dwu_found){ &dwu_rule_no_table };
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

static bool is_constant(struct dwu_walk *w, unsigned long pc)
{
	return pc - CODE < TEXT_SIZE;
}

static u64 shared_key(struct dwu_walk *w, unsigned long pc)
{
	return is_constant(w, pc) ? pc + 0xa54ff53a5f1d36f1 : 0;
}

static bool pseudo_reg(struct dwu_walk *w, u64 reg, unsigned long *value)
{
	*value = PSEUDO_VALUE;
	return reg == PSEUDO_REG;
}

static enum dwu_pause follow(struct dwu_walk *w, struct dwu_output *out)
{
	return dwu_follow(w, out, peek, dwu_strip_nothing);
}

struct dwu_walk *task_begin(struct task *task, bool keep_cache, bool may_fill)
{
	static const struct dwu_walk_ops ops = {
		.find = find,
		.read = read_any,
		.first_regs = first_regs,
		.is_constant = is_constant,
		.shared_key = shared_key,
		.pseudo_reg = pseudo_reg,
	};

	assert(task->regs.r[TASK_ABI.sp] >= STACK);
	if (!keep_cache) {
		memset(&cache, 0, sizeof(cache));
		memset(&lessons, 0, sizeof(lessons));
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
		.counts = memset(&counts, 0, sizeof(counts)),
		.regs = &task->walk_regs[0],
		.spare = &task->walk_regs[1],
		.other_source = DWU_FROM_CODE,
		.reader = task->reads_code ? &reader : NULL,
		.lessons = &lessons,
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
					 w->nr_insns * MAX_READS_PER_INSN);
	assert(w->nr_insns <= MAX_INSNS + trace->count * 4 * DWU_LOOK_INSNS);

	/* A PC is in code, or just past a call at its very end. */
	for (unsigned int i = 0; i < trace->count; i++)
		assert(trace->pcs[i] - CODE <= TEXT_SIZE ||
		       trace->pcs[i] - JIT <= TEXT_SIZE);
	for (unsigned int reg = 0; reg < TASK_ABI.nr_regs; reg++)
		if (dwu_walk_reg(w, reg, &trace->regs.r[reg]))
			trace->regs.known |= 1U << reg;
	trace->nr_insns = w->nr_insns;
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

static void check_same(const struct trace *a, const struct trace *b)
{
	/* What earlier walks have read takes a later one further. */
	if (max(a->nr_insns, b->nr_insns) >= DWU_MAX_WALK_JIT_INSNS / 4 ||
	    parts_at_planted_address(a, b))
		return;
	assert(a->count == b->count && a->end == b->end);
	assert(!memcmp(a->pcs, b->pcs, sizeof(a->pcs)));
	assert(a->nr_dwarf == b->nr_dwarf);
	assert(a->regs.known == b->regs.known);
	assert(!memcmp(a->regs.r, b->regs.r, sizeof(a->regs.r)));
}

/*
 * Single steps never take the hot loop, and so check it. But they evaluate
 * other expressions than a run does, so either may use up the budget alone.
 */
static void check_steps(struct task *task, const struct trace *expected)
{
	struct dwu_walk *w = task_begin(task, false, false);
	struct trace trace = {};

	while (trace.count < MAX_FRAMES && dwu_walk_step(w))
		trace.pcs[trace.count++] = w->at.pc;
	finish(task, &trace);
	if (w->nr_expr_steps < DWU_MAX_EXPR_STEPS)
		check_same(&trace, expected);
}

struct trace task_trace(struct task *task)
{
	struct trace uncached = {}, other;
	struct dwu_walk *w = task_begin(task, false, false);

	while (uncached.count < MAX_FRAMES &&
	       task_run(task, uncached.pcs + uncached.count, 1))
		uncached.count++;
	finish(task, &uncached);

	/* Cold, warm, and as a walk that has interrupted another. */
	for (int pass = 0; pass < 3; pass++) {
		task_begin(task, true, pass < 2);
		other = trace_by_runs(task, pass < 2 ? MAX_FRAMES : 2);
		check_same(&other, &uncached);
	}
	if (w->nr_expr_steps < DWU_MAX_EXPR_STEPS)
		check_steps(task, &uncached);
	return uncached;
}
