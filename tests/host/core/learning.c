// SPDX-License-Identifier: GPL-2.0
/* What is kept of the rules from machine code, and what a sample may spend on them. */
#include "bare.h"
#include "core/walk/learn.h"
#include "core/walk/store.h"

TEST(cached_rule_does_not_take_an_address_after_no_call)
{
	unsigned long pc;

	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(RETURN));
	stack[0] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
	task_begin(&task, true, true);
	task_run(&task, &pc, 1);

	stack[0] = RET(START) + 8;
	assert_int_equal(dwu_cached_kind(task_begin(&task, true, true)->rule),
			 DWU_RULE_PLAIN);
	assert_int_equal(task_run(&task, &pc, 1), 0);
}

TEST(rewritten_code_is_read_again)
{
	unsigned long pc = 0;

	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(0xeb, 24));
	code(FN(BARE) + 26, OPS(ADD_RSP(8), RETURN));
	call(RET(1), FN(2));
	set_words(1, WORDS(RET(START), 0, RET(1)));
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
	task_begin(&task, true, true);
	task_run(&task, &pc, 1);
	task_begin(&task, true, true);
	task_run(&task, &pc, 1);
	assert_int_equal(task.walk.work, 0);

	code(FN(BARE) + 26, OPS(ADD_RSP(24)));
	task_begin(&task, true, true);
	task_run(&task, &pc, 1);
	assert_int_equal(pc, RET(1));
}

static const struct {
	const char *name;
	unsigned long pc, caller;
} second_processes[] = {
	{ "file", FN(BARE), RET(START) },
	{ "generated", IN_JIT(FN(BARE)), RET(1) },
};

/* The code changes, to show whether it is read again. */
TEST_EACH(second_processes)
{
	new_bare_task(c->pc);
	code(FN(BARE), OPS(ADD_RSP(8), RETURN));
	call(RET(1), FN(2));
	set_words(1, WORDS(RET(START), 0, RET(1)));
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
	assert_int_equal(caller_in(0), RET(START));

	code(FN(BARE), OPS(ADD_RSP(24)));
	assert_int_equal(caller_in(1), c->caller);
	assert_int_equal(dwu_cached_kind(task_begin(&task, true, true)->rule),
			 DWU_RULE_PLAIN);
}

/* Takes one sample, and keeps what earlier ones have left. */
static unsigned int sample(unsigned long *pcs)
{
	task.is_sampled = true;
	dwu_count_sample(task_begin(&task, true, true));
	return task_run(&task, pcs, MAX_FRAMES);
}

static void learn(void)
{
	unsigned long pcs[MAX_FRAMES];

	task.is_sampled = false;
	dwu_check_cfi(task_begin(&task, true, true));
	task_run(&task, pcs, MAX_FRAMES);
}

static void forget(void)
{
	compile();
	task.table = table;
	task_begin(&task, false, true);
}

TEST(long_code_is_learnt_once_for_all_its_instructions)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(IN_JIT(FN(1)));
	long_body(FN(0), FN(28));
	code(FN(28), OPS(ADD_RSP(16), RETURN));
	stack[2] = RET(START);
	forget();
	assert_int_equal(sample(pcs), 0);
	assert_true(task.walk.wants_time);

	learn();
	for (; task.pc <= IN_JIT(FN(28)); task.pc++) {
		assert_int_equal(sample(pcs), 1);
		assert_int_equal(pcs[0], RET(START));
		assert_in_range(task.walk.work, 0, 3 * DWU_STEP_WORK);
	}
}

TEST(failure_is_learnt_too)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(FN(1));
	long_body(FN(0), FN(28));
	forget();
	learn();
	assert_int_equal(sample(pcs), 0);
	assert_false(task.walk.wants_time);
	assert_in_range(task.walk.work, 0, DWU_SAMPLE_SEARCH_WORK / 2);
}

static const struct {
	const char *name;
	unsigned int nr_sound_walks;
} bad_moments[] = {
	{ "bad_stack_at_first_does_not_spoil_a_rule", 0 },
	{ "bad_stack_later_does_not_spoil_a_rule", 1 },
};

TEST_EACH(bad_moments)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(FN(BARE) + 2);
	task.pc_is_return_address = true;
	code(FN(BARE), OPS(CALL_RAX, POP_RBX, RETURN));
	stack[1] = RET(START);
	forget();
	for (int i = 0; i < c->nr_sound_walks; i++)
		learn();
	stack[1] = 0;
	learn();
	stack[1] = RET(START);
	/* Another process has nothing in the cache. */
	task.process++;
	assert_int_equal(sample(pcs), 1);
}

/* The other side calls a function that does not return, and runs into a long one. */
TEST(branch_over_a_return_is_not_taken_first)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(FN(BARE));
	long_body(FN(BARE), FN(28));
	code(FN(BARE), OPS(0x78, 1, RETURN, PUSH_RBX, CALL_RAX));
	stack[0] = RET(START);
	forget();
	assert_int_equal(sample(pcs), 1);
	assert_int_equal(task.walk.counts->methods[DWU_BY_RETURN], 1);
}

static const struct {
	const char *name;
	unsigned int nr_pushes, nr_frames;
} switchers[] = {
	{ "call_on_top_is_found_at_the_first_sample", 0, 1 },
	{ "return_that_leads_nowhere_still_gets_time", 1, 0 },
};

/* As Go's systemstack(). The search for a prologue leaves no time for other methods. */
TEST_EACH(switchers)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(FN(28));
	for (unsigned long at = CODE; at < FN(28) - 8; at += 8)
		code(at, OPS(SUB_RSP(8)));
	/* push %rax; mov 0x38(%rbx), %rsp; ret */
	code(FN(28) - 1, OPS(0x50, 0x48, 0x8b, 0x63, 0x38, RETURN));
	call(RET(START), FN(28) - c->nr_pushes);
	stack[c->nr_pushes] = RET(START);
	forget();
	assert_int_equal(sample(pcs), c->nr_frames);
	assert_int_equal(task.walk.wants_time, !c->nr_frames);
	learn();
	assert_int_equal(sample(pcs), 1);
}

#define JIT_RA (IN_JIT(FN(29)) + 2)

/* FP's record is at word 4. @top has the first two words. */
static const struct {
	const char *name;
	struct ops code;
	unsigned long top[2];
	unsigned int nr_frames;
} long_functions[] = {
	{ "stale_address_on_top_of_a_long_function", OPS(0x90), { JIT_RA }, 2 },
	{ "long_function_before_it_sets_fp",
	  OPS(SET_RBP),
	  { WORD(4), JIT_RA },
	  3 },
	/* pop %rax; push $0; push %rax */
	{ "interpreter_that_moves_its_return_address",
	  OPS(0x58, 0x6a, 0, 0x50, PUSH_RBP, SET_RBP),
	  { JIT_RA },
	  3 },
	{ "interpreter_entry_with_its_return_address_popped",
	  OPS(0x6a, 0, 0x50, PUSH_RBP, SET_RBP),
	  { 0 },
	  3 },
};

/* The first sample cannot read as far as a return. */
TEST_EACH(long_functions)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(IN_JIT(FN(12)));
	long_body(FN(0), FN(28));
	code(FN(12), c->code);
	code(FN(29), OPS(CALL_RAX, 0xc9, RETURN));
	task.regs.r[RBP] = WORD(4);
	task.regs.r[RAX] = JIT_RA;
	set_words(0, c->top, ARRAY_SIZE(c->top));
	set_words(4, WORDS(WORD(8), JIT_RA, 0, 0, 0, RET(START)));
	forget();
	assert_int_equal(sample(pcs), c->nr_frames);
	assert_int_equal(task.walk.end, DWU_END_COMPLETE);
}

static const struct {
	const char *name;
	unsigned long in_record;
	int fp;
	unsigned int nr_frames;
} first_samples[] = {
	{ "first_sample_follows_fp_back_into_the_jit", JIT_RA, 4, 2 },
	{ "first_sample_does_not_follow_fp_out_of_the_jit", RET(START), 4, 0 },
	{ "first_sample_does_not_follow_a_distant_fp", JIT_RA, 100, 0 },
};

/* The code is too long to read, and a stale return address hides the record. */
TEST_EACH(first_samples)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(IN_JIT(FN(12)));
	long_body(FN(0), FN(28));
	code(FN(29), OPS(CALL_RAX));
	task.regs.r[RBP] = WORD(c->fp);
	stack[1] = RET(START);
	set_words(c->fp,
		  WORDS(WORD(c->fp + 4), c->in_record, 0, 0, 0, RET(START)));
	forget();
	assert_int_equal(sample(pcs), c->nr_frames);
	if (c->nr_frames)
		assert_int_equal(pcs[0], c->in_record);
}

TEST(sample_at_a_page_fault_teaches_nothing)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(PUSH_RBX, POP_RBX, RETURN));
	stack[0] = RET(START);
	forget();
	task.unmapped = FN(BARE);
	assert_int_equal(sample(pcs), 1);
	task.unmapped = 0;
	assert_int_equal(sample(pcs), 1);
	assert_int_equal(task.walk.counts->methods[DWU_BY_RETURN], 1);
}

static const struct {
	const char *name;
	struct ops code;
} inline_assembly[] = {
	{ "cfi_is_corrected_before_a_return", OPS(ADD_RSP(16), RETURN) },
	{ "cfi_is_corrected_before_a_call", OPS(ADD_RSP(16), CALL_RAX) },
};

/* The compiler did not see SP lowered, and its CFI leads to a dead frame. */
TEST_EACH(inline_assembly)
{
	unsigned long pcs[MAX_FRAMES];

	new_bare_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(CFA_OFFSET(16)));
	code(FN(0), c->code);
	set_words(0, WORDS(RET(1), 0, RET(START)));
	forget();
	for (int i = 1; i <= DWU_HOT_SAMPLES; i++) {
		assert_int_equal(sample(pcs), 2);
		assert_int_equal(task.walk.wants_time, i == DWU_HOT_SAMPLES);
	}
	learn();
	assert_int_equal(sample(pcs), 1);
	assert_int_equal(pcs[0], RET(START));
}

/* No sample has the time to check so many frames, and the kernel would have them all. */
TEST(deep_new_stack_that_keeps_frame_pointers)
{
	unsigned long pcs[MAX_FRAMES];
	const int depth = 60;

	new_bare_task(IN_JIT(CODE));
	code(CODE, OPS(0xc9, RETURN));
	task.regs.r[RBP] = WORD(8);
	for (int i = 1; i <= depth; i++) {
		code(CODE + 8 * i, OPS(CALL_RAX));
		set_words(8 * i,
			  WORDS(WORD(8 * i + 8), IN_JIT(CODE) + 8 * i + 2));
	}
	stack[8 * depth + 1] = RET(START);
	forget();
	assert_int_equal(sample(pcs), depth);
	assert_int_equal(task.walk.end, DWU_END_COMPLETE);
	assert_true(task.walk.counts->frames[DWU_FROM_RECORD]);

	learn();
	assert_int_equal(sample(pcs), depth);
	assert_int_equal(task.walk.work, 0);
}

TEST(work_on_code_with_no_end_is_bounded)
{
	new_bare_task(FN(START) - 2);
	for (unsigned long at = CODE; at < task.pc - 2; at += 4)
		code(at, OPS(SUB_RSP(0)));
	code(CODE, OPS(SUB_RSP(1)));
	call(RET(START), CODE);
	for (int i = 0; i < 64; i++)
		stack[i] = RET(START);
	assert_in_range(check_walk(DWU_END_NO_CFI, NO_FRAMES).work,
			DWU_MAX_FRAME_INSNS, DWU_UNHURRIED_WORK + 100);
}
