// SPDX-License-Identifier: GPL-2.0
/* Walks by CFI alone: these tasks have no fallback. */
#include "stack.h"

#define WITH_FP OPS(DW_CFA_def_cfa, RBP, 16, SAVED(RBP, 2))
#define CFA_IS(...) LIST(DW_CFA_def_cfa_expression, BLOCK(__VA_ARGS__))
#define REALIGNED(slot)                                                       \
	LIST(CFA_IS(DW_OP_breg6, SLEB(slot), DW_OP_deref), DW_CFA_expression, \
	     RBP, BLOCK(DW_OP_breg6, 0))
#define FOREVER BLOCK(DW_OP_skip, 0xfd, 0xff)
#define assert_complete(...) check_walk(DWU_END_COMPLETE, WORDS(__VA_ARGS__))

/* The interrupted SP and PC are the first two words of the frame. */
static void signal_trampoline(unsigned int n)
{
	cfi.cie.augmentation = "zRS";
	cfi_add_cie(&cfi);
	function(n, OPS(CFA_IS(DW_OP_breg7, 0, DW_OP_deref), DW_CFA_expression,
			RIP, BLOCK(DW_OP_breg7, 8)));
}

TEST(each_instruction_of_a_prologue_and_epilogue)
{
	/* push %rbp; mov %rsp,%rbp; push %rbx; pop %rbx; pop %rbp; ret */
	static const u8 sp[] = { 2, 1, 1, 0, 1, 2 },
			fp[] = { 6, 6, 1, 1, 1, 6 };

	new_task(0);
	function(0, OPS(ADVANCE(1), CFA_OFFSET(16), SAVED(RBP, 2), ADVANCE(1),
			DW_CFA_def_cfa_register, RBP, ADVANCE(1), SAVED(RBX, 3),
			ADVANCE(2), DW_CFA_def_cfa, RSP, 8));
	function(1, WITH_FP);
	set_words(0, WORDS(0, WORD(6), RET(1), 0, 0, 0, 0, RET(START)));
	for (size_t i = 0; i < ARRAY_SIZE(sp); i++) {
		task.pc = FN(0) + i;
		task.regs.r[RSP] = WORD(sp[i]);
		task.regs.r[RBP] = WORD(fp[i]);
		assert_complete(RET(1), RET(START));
	}
}

TEST(call_as_the_last_instruction)
{
	new_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(CFA_OFFSET(16)));
	function(2, NO_OPS);
	set_words(0, WORDS(FN(2), RET(0), RET(START)));
	assert_complete(FN(2), RET(START));
}

/* FN(2) comes as a return address, then as an interrupted PC, then again. */
TEST(signal_on_a_first_instruction)
{
	new_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(CFA_OFFSET(16)));
	function(2, NO_OPS);
	signal_trampoline(3);
	set_words(0, WORDS(FN(2), 0, RET(3), WORD(8), FN(2)));
	set_words(8, WORDS(FN(2), 0, RET(START)));
	assert_complete(FN(2), RET(3), FN(2), FN(2), RET(START));
}

TEST(signal_on_another_stack)
{
	new_task(FN(3));
	function(0, NO_OPS);
	signal_trampoline(3);
	task.regs.r[RSP] = WORD(100);
	set_words(100, WORDS(WORD(0), FN(0)));
	set_words(0, WORDS(RET(START)));
	assert_complete(FN(0), RET(START));
}

TEST(rules_see_the_callees_registers)
{
	struct trace trace;

	new_task(FN(0));
	function(0, OPS(DW_CFA_register, RBX, R12, DW_CFA_register, R12, RBX,
			DW_CFA_register, RIP, RBX, DW_CFA_val_offset, R13, 1,
			DW_CFA_same_value, RAX, DW_CFA_undefined, 14));
	task.regs.r[RBX] = RET(START);
	task.regs.r[R12] = 12;
	task.regs.r[RAX] = 99;
	trace = assert_complete(RET(START));
	assert_int_equal(trace.regs.r[RBX], 12);
	assert_int_equal(trace.regs.r[R12], RET(START));
	assert_int_equal(trace.regs.r[R13], WORD(0));
	assert_int_equal(trace.regs.r[RAX], 99);
	assert_false(trace.regs.known & (1 << 14 | 1 << RDI));
}

TEST(plt)
{
	new_task(0);
	function(0, OPS(CFA_IS(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15,
			       DW_OP_and, DW_OP_lit11, DW_OP_ge, DW_OP_lit3,
			       DW_OP_shl, DW_OP_plus)));
	set_words(0, WORDS(7, RET(START)));
	for (int i = 0; i < 16; i++) {
		task.pc = FN(0) + i;
		task.regs.r[RSP] = WORD(i < 11);
		assert_complete(RET(START));
	}
}

/* Each finds the return address in word 9. */
static const struct {
	const char *name;
	struct ops program;
} frames[] = {
	{ "realigned", OPS(CFA_IS(DW_OP_breg6, SLEB(-8), DW_OP_deref)) },
	{ "cfa_in_r10", OPS(DW_CFA_def_cfa, R10, 0) },
	{ "cfa_indexed_by_r9",
	  OPS(CFA_IS(DW_OP_breg7, 8, DW_OP_breg9, 0, DW_OP_lit8, DW_OP_mul,
		     DW_OP_plus, DW_OP_deref, DW_OP_plus_uconst, 0)) },
	{ "cfa_from_a_pseudo_register",
	  OPS(CFA_IS(DW_OP_breg7, 48, DW_OP_bregx, 46, 0, DW_OP_lit8, DW_OP_mul,
		     DW_OP_plus)) },
	{ "odd_rule_for_an_unneeded_register",
	  OPS(DW_CFA_def_cfa, R10, 0, DW_CFA_expression, RBX, 1, 0xff,
	      DW_CFA_expression, RBP, BLOCK(DW_OP_lit0)) },
	{ "sp_has_its_own_rule",
	  OPS(DW_CFA_def_cfa, RAX, 0, DW_CFA_register, RSP, R10,
	      DW_CFA_expression, RIP, BLOCK(DW_OP_breg10, SLEB(-8))) },
};

TEST_EACH(frames)
{
	new_task(FN(0));
	function(0, c->program);
	function(1, NO_OPS);
	task.regs.r[RBP] = WORD(4);
	task.regs.r[R9] = 2;
	task.regs.r[R10] = WORD(10);
	set_words(3, WORDS(WORD(10)));
	set_words(9, WORDS(RET(1), RET(START)));
	assert_complete(RET(1), RET(START));
}

/* The walk passes that frame with FP alone, and then has to go over it again. */
TEST(cfa_in_rbx_above_a_realigned_frame)
{
	new_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(REALIGNED(-8), DW_CFA_expression, RBX,
			BLOCK(DW_OP_breg6, SLEB(-16))));
	function(2, OPS(DW_CFA_def_cfa, RBX, 8));
	task.regs.r[RBP] = WORD(3);
	set_words(0,
		  WORDS(RET(1), WORD(7), WORD(6), 0, 0, RET(2), 0, RET(START)));
	assert_complete(RET(1), RET(2), RET(START));
}

/* Only the first two are as GCC writes them. All say the same of this stack. */
static const struct {
	const char *name;
	struct ops program;
	bool is_hot;
} realigned[] = {
	{ "nearest_slot", OPS(REALIGNED(-8)), true },
	{ "furthest_slot", OPS(REALIGNED(-64)), true },
	{ "slot_above_fp", OPS(REALIGNED(8)) },
	{ "more_operations",
	  OPS(REALIGNED(-8),
	      CFA_IS(DW_OP_breg6, SLEB(-8), DW_OP_deref, DW_OP_nop)) },
	{ "fp_elsewhere",
	  OPS(REALIGNED(-8), DW_CFA_expression, RBP, BLOCK(DW_OP_breg6, 16)) },
	{ "return_address_elsewhere", OPS(REALIGNED(-8), SAVED(RIP, 2)) },
	{ "sp_has_a_rule", OPS(REALIGNED(-8), DW_CFA_val_offset, RSP, 0) },
};

TEST_EACH(realigned)
{
	unsigned long pcs[4];

	new_task(FN(0));
	function(0, c->program);
	function(1, WITH_FP);
	task.regs.r[RBP] = WORD(8);
	set_words(0, WORDS(WORD(14)));
	set_words(7, WORDS(WORD(14), WORD(20), WORD(14), WORD(20), 0, RET(1),
			   RET(1)));
	set_words(21, WORDS(RET(START)));
	assert_complete(RET(1), RET(START));

	task_begin(&task, true, true);
	assert_int_equal(task_run(&task, pcs, ARRAY_SIZE(pcs)), 2);
	assert_int_equal(!task.walk.nr_expr_steps, c->is_hot);
}

/* SP is at word 4. The hot loop must leave each of these to the general step. */
static const struct {
	const char *name;
	unsigned long fp, cfa;
	enum dwu_end end;
} broken_realigned[] = {
	{ "fp_is_zero", 0, WORD(10), DWU_END_BAD_STACK },
	{ "slot_below_the_stack", WORD(0), WORD(10), DWU_END_BAD_STACK },
	{ "fp_above_the_stack", WORD(1 << 20), WORD(10), DWU_END_BAD_STACK },
	{ "cfa_is_zero", WORD(8), 0, DWU_END_BAD_STACK },
	{ "cfa_is_all_ones", WORD(8), -1UL, DWU_END_BAD_STACK },
	{ "cfa_above_the_stack", WORD(8), WORD(1 << 20), DWU_END_BAD_STACK },
	{ "cfa_below_sp", WORD(8), WORD(2), DWU_END_NO_PROGRESS },
};

TEST_EACH(broken_realigned)
{
	new_task(FN(0));
	function(0, OPS(REALIGNED(-8)));
	task.regs.r[RSP] = WORD(4);
	task.regs.r[RBP] = c->fp;
	set_words(1, WORDS(RET(START)));
	set_words(7, WORDS(c->cfa, 0, RET(START)));
	check_walk(c->end, NO_FRAMES);
}

TEST(cfa_in_rbx_several_frames_up)
{
	new_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(CFA_OFFSET(16), SAVED(RBX, 2)));
	function(2, OPS(DW_CFA_def_cfa, RBX, 8));
	set_words(0, WORDS(RET(1), 111, RET(1), WORD(20), RET(0), RET(2)));
	set_words(20, WORDS(RET(START)));
	assert_complete(RET(1), RET(1), RET(0), RET(2), RET(START));
}

/* The realigned frame is passed without its saves, and gone over later. */
TEST(rbx_saved_by_a_realigned_frame)
{
	new_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(CFA_IS(DW_OP_breg6, SLEB(-8), DW_OP_deref),
			DW_CFA_expression, RBX, BLOCK(DW_OP_breg6, SLEB(-16))));
	function(2, OPS(DW_CFA_def_cfa, RBX, 8));
	task.regs.r[RBP] = WORD(3);
	set_words(0, WORDS(RET(1), WORD(20), WORD(6), 0, 0, RET(2)));
	set_words(20, WORDS(RET(START)));
	assert_complete(RET(1), RET(2), RET(START));
}

TEST(scratch_register_is_lost_in_a_call)
{
	new_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(DW_CFA_def_cfa, RAX, 8));
	task.regs.r[RAX] = WORD(1);
	set_words(0, WORDS(RET(1), RET(START)));
	check_walk(DWU_END_BAD_RULE, WORDS(RET(1)));
}

TEST(vfork_leaves_sp_unmoved)
{
	new_task(FN(0));
	function(0, OPS(CFA_OFFSET(0), DW_CFA_register, RIP, RDI));
	function(1, NO_OPS);
	task.regs.r[RDI] = RET(1);
	set_words(0, WORDS(RET(START)));
	assert_complete(RET(1), RET(START));
}

TEST(sp_stays_only_once)
{
	new_task(FN(0));
	function(0, OPS(CFA_OFFSET(0), DW_CFA_register, RIP, RDI));
	function(1, OPS(CFA_OFFSET(0), DW_CFA_register, RIP, RBX));
	task.regs.r[RDI] = RET(1);
	task.regs.r[RBX] = RET(START);
	check_walk(DWU_END_NO_PROGRESS, WORDS(RET(1)));
}

TEST(frame_over_64k)
{
	new_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(DW_CFA_def_cfa_offset, 0x88, 0x80, 4));
	set_words(0, WORDS(RET(1), RET(0)));
	set_words(1 + 8192, WORDS(RET(START)));
	assert_complete(RET(1), RET(START));
}

static const struct {
	const char *name;
	struct ops program;
	unsigned long word;
	enum dwu_end end;
} stops[] = {
	{ "garbage_return_address", NO_OPS, 0xdeadbeef, DWU_END_BAD_PC },
	{ "zero_return_address", NO_OPS, 0, DWU_END_BAD_PC },
	{ "frame_pointer_is_garbage", WITH_FP, 0, DWU_END_BAD_STACK },
	{ "cfa_off_the_stack", OPS(DW_CFA_def_cfa_offset, 0x80, 0x80, 0x40), 0,
	  DWU_END_BAD_STACK },
	{ "cfa_is_unreadable", OPS(CFA_IS(DW_OP_lit0, DW_OP_deref)), 0,
	  DWU_END_BAD_STACK },
	{ "sp_is_unreadable", OPS(DW_CFA_expression, RSP, BLOCK(DW_OP_lit0)),
	  RET(START), DWU_END_BAD_STACK },
	{ "sp_off_the_stack", OPS(DW_CFA_register, RSP, RAX), RET(START),
	  DWU_END_BAD_STACK },
	{ "endless_expression", OPS(DW_CFA_def_cfa_expression, FOREVER), 0,
	  DWU_END_BAD_RULE },
	{ "its_own_caller", OPS(DW_CFA_same_value, RIP), 0, DWU_END_BAD_RULE },
	{ "unknown_register", OPS(DW_CFA_register, RIP, 99), 0,
	  DWU_END_BAD_RULE },
	{ "just_below_sp",
	  OPS(DW_CFA_def_cfa_offset_sf, 1, DW_CFA_offset_extended_sf, RIP,
	      SLEB(-1)),
	  RET(START), DWU_END_NO_PROGRESS },
};

TEST_EACH(stops)
{
	new_task(FN(0));
	function(0, c->program);
	task.regs.r[RSP] = WORD(4);
	stack[4] = c->word;
	check_walk(c->end, NO_FRAMES);
}

TEST(no_cfi_and_no_table_are_told_apart)
{
	new_task(FN(0));
	function(0, NO_OPS);
	stack[0] = RET(5);
	check_walk(DWU_END_NO_CFI, WORDS(RET(5)));
	stack[0] = JIT + 8;
	task.jit_awaits_table = true;
	check_walk(DWU_END_NO_TABLE, WORDS(JIT + 8));
}

TEST(last_word_of_the_stack)
{
	new_task(FN(0));
	function(0, NO_OPS);
	task.stack_words = 2;
	set_words(0, WORDS(RET(0), RET(0), RET(START)));
	check_walk(DWU_END_BAD_STACK, WORDS(RET(0), RET(0)));
}

TEST(frame_pointer_loop)
{
	new_task(FN(0));
	function(0, WITH_FP);
	task.regs.r[RBP] = WORD(0);
	set_words(0, WORDS(WORD(0), RET(0)));
	check_walk(DWU_END_NO_PROGRESS, WORDS(RET(0)));
}

TEST(limit_of_stack_switches)
{
	new_task(FN(3));
	signal_trampoline(3);
	set_words(0, WORDS(WORD(2), FN(3), WORD(0), FN(3)));
	compile();
	task.table = table;
	assert_int_equal(task_trace(&task).count,
			 2 * DWU_MAX_STACK_SWITCHES + 1);
	assert_int_equal(task.walk.end, DWU_END_NO_PROGRESS);
}

TEST(expressions_share_one_budget)
{
	new_task(FN(0));
	function(0,
		 OPS(CFA_IS(DW_OP_breg7, 8), DW_CFA_expression, RBX, FOREVER));
	set_words(0, WORDS(RET(0), RET(START)));
	check_walk(DWU_END_BAD_RULE, WORDS(RET(0)));
	assert_int_equal(task.walk.nr_expr_steps, DWU_MAX_EXPR_STEPS);
}

TEST(cache_is_filled_only_by_the_outermost_walk)
{
	static const u32 misses[] = { 3, 3, 0, 0 };
	unsigned long pcs[8];

	new_task(FN(0));
	function(0, NO_OPS);
	function(1, NO_OPS);
	set_words(0, WORDS(RET(0), RET(1), RET(START)));
	compile();
	task.table = table;
	for (int i = 0; i < 4; i++) {
		struct dwu_walk *w = task_begin(&task, i, i % 2);

		assert_int_equal(task_run(&task, pcs, 8), 3);
		assert_int_equal(w->counts->misses, misses[i]);
	}
}

/* Three keys of one bucket: the oldest goes, and the other keeps its rule. */
TEST(cache_collision)
{
	static struct dwu_cache cache;
	u64 keys[3] = { 1 };

	for (int i = 0; i < 3; i++) {
		const struct dwu_rule rule = { 8 * i, .ra_offset = -8 };

		if (i)
			keys[i] = keys[i - 1] + 1;
		while (dwu_cache_bucket(&cache, keys[i]) !=
		       dwu_cache_bucket(&cache, 1))
			keys[i]++;
		dwu_cache_put(&cache, keys[i], &rule);
	}
	assert_null(dwu_cache_get(&cache, keys[0]));
	assert_int_equal(dwu_cache_get(&cache, keys[1])->cfa_offset, 8);
	assert_int_equal(dwu_cache_get(&cache, keys[2])->cfa_offset, 16);
}

TEST(full_cache_gives_up_its_oldest_rule)
{
	static struct dwu_cache cache;
	const struct dwu_rule rule = { 8, .ra_offset = -8 };

	for (u64 key = 1; key <= DWU_CACHE_ENTRIES + 1; key++)
		dwu_cache_put(&cache, key, &rule);
	assert_null(dwu_cache_get(&cache, 1));
	for (u64 key = 2; key <= DWU_CACHE_ENTRIES + 1; key++)
		assert_non_null(dwu_cache_get(&cache, key));
}

/* Plain steps leave registers to be found later, when things have changed. */
static struct dwu_walk *walk_past_a_saved_rbx(void)
{
	unsigned long pc;

	new_task(FN(0));
	function(0, OPS(CFA_OFFSET(16), SAVED(RBX, 2)));
	function(1, OPS(DW_CFA_def_cfa, RBX, 8));
	task.regs.r[RBX] = WORD(2);
	set_words(0, WORDS(WORD(2), RET(1), RET(START)));
	compile();
	task.table = table;
	task_begin(&task, false, true);
	assert_int_equal(task_run(&task, &pc, 1), 1);
	return &task.walk;
}

TEST(table_replaced_during_a_walk)
{
	struct dwu_walk *w = walk_past_a_saved_rbx();
	unsigned long value;

	cfi.out.size = 0;
	compile();
	task.table = table;
	assert_false(dwu_walk_reg(w, RBX, &value));
	assert_false(dwu_walk_step(w));
	assert_int_equal(w->end, DWU_END_NO_TABLE);
}

TEST(stack_unmapped_during_a_walk)
{
	struct dwu_walk *w = walk_past_a_saved_rbx();
	unsigned long pc;

	task.stack_words = 0;
	assert_int_equal(task_run(&task, &pc, 1), 0);
	assert_int_equal(w->end, DWU_END_BAD_RULE);

	/* A walk that has ended stays so. */
	task.stack_words = ARRAY_SIZE(stack);
	assert_int_equal(task_run(&task, &pc, 1), 0);
}
