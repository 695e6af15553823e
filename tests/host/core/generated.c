// SPDX-License-Identifier: GPL-2.0
/* Frames in the code that JITs generate. */
#include "bare.h"

TEST(stub_that_jumps_on)
{
	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(0x74, 1, TRAP, JMP_RAX));
	stack[0] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

/* FP is still the caller's, and the body goes on to use it. */
TEST(entry_of_a_long_generated_function_keeps_its_caller)
{
	new_bare_task(IN_JIT(FN(BARE)) + 1);
	long_body(FN(BARE), FN(20));
	code(FN(BARE) + 4, OPS(PUSH_RBP, SET_RBP, 0x48, 0x89, 0x75, 0xf8));
	function(1, OPS(CFA_OFFSET(24)));
	call(RET(1), FN(22));
	task.regs.r[RBP] = WORD(2);
	set_words(0, WORDS(RET(1), 0, 0, RET(START)));
	check_walk(DWU_END_COMPLETE, WORDS(RET(1), RET(START)));
}

TEST(generated_function_between_its_push_and_its_sub)
{
	new_bare_task(IN_JIT(FN(BARE)) + 1);
	long_body(FN(BARE), FN(20));
	code(FN(BARE), OPS(PUSH_RBP, SUB_RSP(16)));
	stack[1] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

/* The path from the prologue that comes closest to the PC is an early return. */
TEST(long_generated_function_with_many_exits)
{
	new_bare_task(IN_JIT(FN(12)));
	long_body(FN(BARE), FN(20));
	code(FN(BARE), OPS(PUSH_RBP, SUB_RSP(16)));
	for (int i = 0; i < 12; i++)
		code(FN(BARE) + 5 + 8 * i,
		     OPS(0x74, 0, ADD_RSP(16), POP_RBP, RETURN));
	stack[3] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

/* HotSpot patches an entry with a jump, whose bytes may read as a push. */
TEST(prologue_after_a_patched_entry)
{
	new_bare_task(IN_JIT(FN(12)));
	long_body(FN(BARE), FN(20));
	code(FN(BARE), OPS(0xe9, 0x1b, PUSH_RBX, 0x03, 0x07, 0x03, 0xff,
			   PUSH_RBP, SUB_RSP(16)));
	stack[3] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

/* What follows its jump is another stub, whose return would skip a frame. */
TEST(adapter_that_realigns_and_jumps_on)
{
	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(0x48, 0x8b, 0x04, 0x24, ALIGN_RSP, 0x50, JMP_RAX,
			   0xc9, RETURN));
	function(1, OPS(CFA_OFFSET(24)));
	call(RET(1), FN(22));
	task.regs.r[RBP] = WORD(2);
	set_words(0, WORDS(RET(1), 0, 0, RET(START)));
	check_walk(DWU_END_COMPLETE, WORDS(RET(1), RET(START)));
}

/* V8's interpreter calls a function so, from handlers that have no frame. */
TEST(handler_that_slips_an_argument_under_its_return_address)
{
	new_bare_task(FN(BARE) + 1);
	/* push 8(%rsp); mov %rbx,16(%rsp) */
	code(FN(BARE) + 1, OPS(SUB_RSP(8), 0xff, 0x74, 0x24, 8, 0x48, 0x89,
			       0x5c, 0x24, 16, 0xc2, 16, 0));
	stack[0] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

/* As HotSpot's, above the frames of a virtual thread. */
TEST(stub_in_the_return_slot_of_a_frame_record)
{
	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(POP_RBP, RETURN));
	code(FN(8), OPS(JMP_RAX));
	call(RET(1), FN(20));
	task.regs.r[RBP] = WORD(0);
	set_words(0, WORDS(WORD(4), IN_JIT(FN(8)), RET(1), 0, 0, RET(START)));
	assert_int_equal(check_walk(DWU_END_COMPLETE,
				    WORDS(IN_JIT(FN(8)), RET(START)))
				 .nr_records,
			 1);
}

/* That stub thaws frames: call *%rbx; mov %rax, %rsp; pop %rbp; ret */
TEST(stub_that_takes_sp_from_the_result_of_a_call)
{
	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(POP_RBP, RETURN));
	code(FN(8), OPS(0xff, 0xd3, 0x48, 0x89, 0xc4, POP_RBP, RETURN));
	task.regs.r[RBP] = WORD(0);
	set_words(0, WORDS(WORD(4), IN_JIT(FN(8)), 0, 0, 0, RET(START)));
	/* The leaf's %rax happens to point at what looks like a frame. */
	call(RET(1), FN(20));
	task.regs.r[RAX] = WORD(8);
	stack[9] = RET(1);
	check_walk(DWU_END_COMPLETE, WORDS(IN_JIT(FN(8)), RET(START)));
}

/* pop %r15; push %rbp; mov %rsp, %rbp; push %rbx; push %r15; ret */
#define FRAME_BUILDER \
	OPS(0x90, 0x41, 0x5f, PUSH_RBP, SET_RBP, PUSH_RBX, 0x41, 0x57, RETURN)
#define BASELINE IN_JIT(FN(10))

/* FP is word @fp, the stub's return address in word @ra, and its caller's in @above. */
static const struct {
	const char *name;
	unsigned long pc;
	int fp, ra, above;
} baselines[] = {
	{ "baseline_entry", BASELINE, 8, -1, 0 },
	{ "frame_builder_entry", FN(BARE), 8, 0, 1 },
	{ "frame_builder_with_its_return_address_popped", FN(BARE) + 3, 8, -1,
	  0 },
	{ "frame_builder_after_its_push", FN(BARE) + 4, 8, -1, 1 },
	{ "frame_builder_with_fp_set", FN(BARE) + 7, 0, -1, 1 },
	{ "frame_builder_at_its_return", FN(BARE) + 10, 2, 0, 3 },
};

/* V8's baseline code begins with a call of a stub that builds its frame. */
TEST_EACH(baselines)
{
	new_bare_task(c->pc);
	code(FN(BARE), FRAME_BUILDER);
	code(FN(10), OPS(CALL_RAX, 0x48, 0x8b, 0x45, 0xf8, 0xc9, RETURN));
	code(FN(12), OPS(CALL_RAX, 0xc9, RETURN));
	task.regs.r[RBP] = WORD(c->fp);
	task.regs.r[2] = BASELINE;
	task.regs.r[15] = BASELINE + 2;
	if (c->ra >= 0)
		stack[c->ra] = BASELINE + 2;
	if (c->above && c->ra)
		stack[0] = WORD(8);
	if (c->fp < 8)
		stack[c->fp] = WORD(8);
	stack[c->above] = IN_JIT(FN(12)) + 2;
	stack[9] = RET(START);
	if (c->pc == BASELINE)
		check_method(DWU_BY_ENTRY,
			     WORDS(IN_JIT(FN(12)) + 2, RET(START)));
	else
		check_walk(DWU_END_COMPLETE,
			   WORDS(BASELINE + 2, IN_JIT(FN(12)) + 2, RET(START)));
}

/* As PHP's JIT. The word on top is stale, and its callee's frame is too large. */
TEST(generated_code_in_its_interpreters_frame)
{
	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(0xff, 0x20));
	function(1, NO_OPS);
	function(2, OPS(DW_CFA_advance_loc + 4, CFA_OFFSET(48)));
	function(3, OPS(CFA_OFFSET(48)));
	call(RET(1), FN(2));
	call(RET(START), FN(2));
	set_words(1, WORDS(RET(1), 0, 0, 0, RET(START)));
	check_method(DWU_BY_BORROWED_FRAME, WORDS(RET(START)));
}

/* As PCRE2's JIT, which pops a return address into a local of the caller's. */
TEST(subroutine_that_keeps_its_return_address_in_a_local)
{
	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(0x48, 0x8b, 0x04, 0x24, 0x50, RETURN));
	code(FN(10), OPS(CALL_RAX, ADD_RSP(16), RETURN));
	set_words(0, WORDS(IN_JIT(FN(10)) + 2, 0, RET(START)));
	check_walk(DWU_END_COMPLETE, WORDS(IN_JIT(FN(10)) + 2, RET(START)));
}

/* As HotSpot's: the caller's SP is saved apart, and no call enters a callee. */
TEST(interpreter_between_compiled_frames)
{
	unsigned long interpreter = IN_JIT(FN(8)), compiled = IN_JIT(FN(10));

	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(ADD_RSP(8), RETURN));
	code(FN(8), OPS(0x48, 0x8b, 0x65, 0xf0, 0x58, 0x49, 0xba, 1, 2, 3, 4, 5,
			6, 7, 8, 0x41, 0xff, 0x24, 0xda));
	code(FN(10), OPS(CALL_RAX, ADD_RSP(16), POP_RBP, RETURN));
	task.regs.r[RBP] = WORD(6);
	set_words(1, WORDS(interpreter, 0, 0, 0, WORD(12), 0, compiled + 2));
	stack[15] = RET(START);
	check_walk(DWU_END_COMPLETE,
		   WORDS(interpreter, compiled + 2, RET(START)));
}

/* jb 1f; 1: leave; pop %rsi; mov %rbx, %rsp; jb 2f; 2: nop; jmp *%rsi */
#define INTERPRETER_RETURN \
	OPS(0x72, 0, 0xc9, 0x5e, 0x48, 0x89, 0xdc, 0x72, 0, 0x90, 0xff, 0xe6)

/* The callee's record is at word 2, its caller's SP is word 6, and its record word 8. */
static const struct {
	const char *name;
	int offset, sp, fp;
} returns[] = {
	{ "interpreter_before_its_leave", 2, 0, 2 },
	{ "interpreter_after_its_leave", 3, 3, 8 },
	{ "interpreter_with_its_return_address_popped", 4, 4, 8 },
	{ "interpreter_with_its_callers_sp", 7, 6, 8 },
	{ "interpreter_at_its_jump_back", 10, 6, 8 },
};

static void in_interpreter_return(int offset, int sp, int fp)
{
	task.pc = IN_JIT(FN(BARE)) + offset;
	task.regs.r[RSP] = WORD(sp);
	task.regs.r[RBP] = WORD(fp);
	task.regs.r[RBX] = WORD(6);
	task.regs.r[RSI] = sp > 3 ? IN_JIT(FN(10)) + 2 : 0;
	code(FN(BARE), INTERPRETER_RETURN);
	code(FN(10), OPS(CALL_RAX, ADD_RSP(16), POP_RBP, RETURN));
	/* Word 7 is stale, and is where the caller would return to with the wrong SP. */
	set_words(2, WORDS(WORD(8), IN_JIT(FN(10)) + 2, 0, 0, 0, RET(1)));
	call(RET(1), FN(20));
	stack[9] = RET(START);
}

/* As Java 25's, which returns by a jump. */
TEST_EACH(returns)
{
	new_bare_task(0);
	in_interpreter_return(c->offset, c->sp, c->fp);
	check_walk(DWU_END_COMPLETE, WORDS(IN_JIT(FN(10)) + 2, RET(START)));
}

/* A frame that was copied back from the heap may have its SP below its callee's end. */
TEST(interpreter_that_lowers_sp_to_return)
{
	new_bare_task(0);
	in_interpreter_return(4, 7, 8);
	code(FN(10), OPS(CALL_RAX, 0xc9, RETURN));
	check_walk(DWU_END_COMPLETE, WORDS(IN_JIT(FN(10)) + 2, RET(START)));
}

/* With no return address in the register, the record is all that there is. */
TEST(record_after_an_epilogue_does_not_mislead_the_code_before_it)
{
	new_bare_task(0);
	in_interpreter_return(9, 6, 8);
	task.regs.r[RSI] = 0;
	stack[7] = 0;
	check_method(DWU_BY_NEAREST_RECORD, WORDS(RET(START)));
	assert_int_equal(caller_in(0), RET(START));

	in_interpreter_return(0, 0, 2);
	assert_int_equal(caller_in(0), IN_JIT(FN(10)) + 2);
}

/* A register points to the PC, as at an entry, and the callee's words are still on top. */
TEST(interpreter_that_was_returned_to_by_a_jump)
{
	new_bare_task(IN_JIT(FN(8)));
	code(FN(8), OPS(0x48, 0x8b, 0x65, 0xf0, 0x49, 0xba, 1, 2, 3, 4, 5, 6, 7,
			8, 0x41, 0xff, 0x24, 0xda));
	task.regs.r[RSI] = task.pc;
	task.regs.r[RBP] = WORD(6);
	stack[0] = task.pc;
	set_words(5, WORDS(WORD(8), 0, RET(START)));
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}
