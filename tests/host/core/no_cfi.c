// SPDX-License-Identifier: GPL-2.0
/* x86-64 user frames with no CFI. Functions BARE and up have none. */
#include "core/walk/learn.h"
#include "core/walk/store.h"
#include "stack.h"

#define BARE 4
#define IN_JIT(addr) ((addr)-CODE + JIT)

#define PIECE(...) __VA_ARGS__
#define SIGRETURN PIECE(0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05)
#define ENDBR PIECE(0xf3, 0x0f, 0x1e, 0xfa)
#define PUSH_RBX 0x53
#define POP_RBX 0x5b
#define PUSH_RBP 0x55
#define POP_RBP 0x5d
#define SET_RBP PIECE(0x48, 0x89, 0xe5)
#define SUB_RSP(n) PIECE(0x48, 0x83, 0xec, n)
#define ADD_RSP(n) PIECE(0x48, 0x83, 0xc4, n)
#define ALIGN_RSP PIECE(0x48, 0x83, 0xe4, 0xe0)
#define CALL_RAX PIECE(0xff, 0xd0)
#define JMP_RAX PIECE(0xff, 0xe0)
#define JMP_GOT PIECE(0xff, 0x25, 0, 0, 0, 1)
#define PUSH_GOT PIECE(0xff, 0x35, 0, 0, 0, 1)
#define LOOP(size) PIECE(0xeb, 0xfe - (size))
#define RETURN 0xc3
#define TRAP 0xcc

static void code(unsigned long addr, struct ops bytes)
{
	memcpy(task.text + (addr - CODE), bytes.data, bytes.size);
}

static void call(unsigned long ra, unsigned long target)
{
	s32 distance = target - ra;

	task.text[ra - 5 - CODE] = 0xe8;
	memcpy(task.text + (ra - 4 - CODE), &distance, sizeof(distance));
}

/* START calls through a pointer, so that its call tells nothing. */
static void new_bare_task(unsigned long pc)
{
	new_task(pc);
	task.reads_code = true;
	memset(task.text, TRAP, sizeof(task.text));
	code(RET(START) - 2, OPS(CALL_RAX));
}

/* The stack is whole, and a walk with nothing stored needs @method for it. */
static void check_method(enum dwu_method method, const unsigned long *pcs,
			 size_t count)
{
	assert_true(check_walk(DWU_END_COMPLETE, pcs, count).methods >> method &
		    1);
}

/* The return address is in word @slot, when the PC is @at bytes into @code. */
static const struct {
	const char *name;
	struct ops code;
	unsigned int at, slot;
} places[] = {
	{ "entry", OPS(ENDBR, PUSH_RBP, SET_RBP, POP_RBP, RETURN), 0, 0 },
	{ "after_push_rbp", OPS(PUSH_RBP, SET_RBP, 0xc9, RETURN), 1, 1 },
	{ "repz_ret", OPS(PUSH_RBX, POP_RBX, 0xf3, RETURN), 2, 0 },
	{ "body", OPS(0x90, ADD_RSP(24), POP_RBP, 0x41, 0x5c, RETURN), 0, 5 },
	{ "return_past_a_branch", OPS(0x74, 1, TRAP, POP_RBX, RETURN), 0, 1 },
	{ "return_past_a_loop", OPS(0xff, 0xc9, 0x75, 0xfc, POP_RBX, RETURN), 0,
	  1 },
	{ "vex_and_evex",
	  OPS(0xc5, 0xfd, 0x6f, 0xe5, 0xc4, 0xe3, 0x7d, 0x39, 0xe4, 1, 0x62,
	      0xf1, 0x7d, 0x48, 0x6f, 0x64, 0x24, 1, POP_RBX, RETURN),
	  0, 1 },
	{ "tail_call", OPS(ADD_RSP(8), JMP_RAX), 0, 1 },
	{ "dispatch", OPS(JMP_RAX, ADD_RSP(16), RETURN), 0, 2 },
	{ "before_realigning",
	  OPS(0x48, 0x89, 0xe0, ALIGN_RSP, 0x50, 0x48, 0x8b, 0x24, 0x24,
	      POP_RBX, RETURN),
	  0, 1 },
	{ "main_loop", OPS(PUSH_RBX, SUB_RSP(32), CALL_RAX, LOOP(2)), 5, 5 },
	{ "call_that_does_not_return",
	  OPS(SUB_RSP(24), CALL_RAX, 0x90, PUSH_RBX, POP_RBX, RETURN), 4, 3 },
	{ "plt_jump", OPS(JMP_GOT), 0, 0 },
	{ "plt_push", OPS(0x6a, 1, 0xeb, 0, PUSH_GOT, JMP_GOT), 0, 0 },
	{ "plt_after_push", OPS(0x6a, 1, 0xeb, 0, PUSH_GOT, JMP_GOT), 2, 1 },
	{ "plt_header", OPS(PUSH_GOT, JMP_GOT), 6, 2 },
	{ "mold_plt", OPS(0x41, 0xbb, 1, 0, 0, 0, JMP_GOT), 0, 0 },
	{ "mold_plt_header", OPS(0x41, 0x53, PUSH_GOT, JMP_GOT), 0, 0 },
};

/* Every other word is a stale return address. */
TEST_EACH(places)
{
	new_bare_task(FN(BARE) + c->at);
	code(FN(BARE), c->code);
	function(1, NO_OPS);
	call(RET(1), FN(2));
	for (int i = 0; i < 8; i++)
		stack[i] = RET(1);
	stack[c->slot] = RET(START);
	assert_int_equal(
		check_walk(DWU_END_COMPLETE, WORDS(RET(START))).nr_fallback, 1);
}

TEST(realigned_frame_with_its_sp_in_a_slot)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(0x48, 0x8b, 0x64, 0x24, 16, POP_RBX, RETURN));
	stack[2] = WORD(9);
	stack[10] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

TEST(realigned_frame_with_its_sp_in_a_register_that_a_callee_saved)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(POP_RBX, RETURN));
	code(FN(BARE + 1), OPS(CALL_RAX, 0x48, 0x89, 0xdc, POP_RBX, RETURN));
	set_words(0, WORDS(WORD(9), FN(BARE + 1) + 2));
	stack[10] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(FN(BARE + 1) + 2, RET(START)));
}

TEST(address_after_no_call_is_not_taken)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(RETURN));
	stack[0] = RET(START) + 8;
	check_walk(DWU_END_NO_CFI, NO_FRAMES);
}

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

/* Returns the caller that a process finds, after others have been walked. */
static unsigned long caller_in(unsigned int process)
{
	unsigned long pc = 0;

	task.process = process;
	task_begin(&task, true, true);
	task_run(&task, &pc, 1);
	return pc;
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

TEST(endless_leaf_is_named_by_its_call)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(LOOP(0)));
	call(RET(START), FN(BARE));
	stack[0] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

TEST(frame_pointer_of_an_ancestor_is_not_followed)
{
	new_bare_task(FN(BARE));
	function(1, OPS(CFA_OFFSET(16)));
	call(RET(1), FN(20));
	task.regs.r[RBP] = WORD(4);
	set_words(0, WORDS(0, 0, RET(1), 0, 0, RET(START)));
	check_walk(DWU_END_NO_CFI, NO_FRAMES);
}

TEST(frame_pointer_that_the_code_uses)
{
	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(0x48, 0x8b, 0x45, 0xf8));
	call(RET(1), FN(20));
	task.regs.r[RBP] = WORD(4);
	set_words(0, WORDS(0, 0, RET(1), 0, 0, RET(START)));
	check_method(DWU_BY_RECORD, WORDS(RET(START)));
}

TEST(frame_pointer_after_a_rule_that_fails)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(0x48, 0x8b, 0x45, 0xf8, POP_RBP, RETURN));
	task.regs.r[RBP] = WORD(6);
	stack[7] = RET(START);
	check_method(DWU_BY_NEAREST_RECORD, WORDS(RET(START)));
}

TEST(stub_that_jumps_on)
{
	new_bare_task(IN_JIT(FN(BARE)));
	code(FN(BARE), OPS(0x74, 1, TRAP, JMP_RAX));
	stack[0] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

/* Fills [@from, @to) with code that leads nowhere within a glance. */
static void long_body(unsigned long from, unsigned long to)
{
	memset(task.text + (from - CODE), 0xf8 /* clc */, to - from);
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

TEST(zero_frame_pointer_does_not_make_a_stack_complete)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(0xc9, RETURN));
	call(RET(8), FN(BARE));
	task.regs.r[RBP] = WORD(2);
	stack[3] = RET(8);
	check_walk(DWU_END_NO_CFI, WORDS(RET(8)));
}

TEST(thread_start_with_no_cfi_is_outermost)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(RETURN));
	code(FN(8), OPS(0x31, 0xed, CALL_RAX, 0xf4));
	stack[0] = FN(8) + 4;
	check_walk(DWU_END_COMPLETE, WORDS(FN(8) + 4));
}

#define SYSCALL PIECE(0x0f, 0x05)
#define SET_EAX(n) PIECE(0xb8, n, 0, 0, 0)
/* The child calls twice, and exits. */
#define GO_CLONE                                                              \
	OPS(SET_EAX(56), SYSCALL, 0x48, 0x83, 0xf8, 0, 0x74, 1, RETURN, 0x48, \
	    0x89, 0xf4, CALL_RAX, CALL_RAX, 0xbf, 111, 0, 0, 0, SET_EAX(60),  \
	    SYSCALL, LOOP(12))
#define MUSL_CLONE                                                     \
	OPS(0xb0, 56, SYSCALL, 0x85, 0xc0, 0x75, 14, 0x31, 0xed, 0x5f, \
	    CALL_RAX, 0x89, 0xc7, 0x31, 0xc0, 0xb0, 60, SYSCALL, 0xf4, RETURN)

static const struct {
	const char *name;
	struct ops code;
	unsigned int at;
	bool is_parent;
} clones[] = {
	{ "go_parent", GO_CLONE, 7, true },
	{ "go_child", GO_CLONE, 7 },
	{ "go_child_on_its_own_path", GO_CLONE, 17 },
	{ "go_child_in_exit", GO_CLONE, 33 },
	{ "musl_parent", MUSL_CLONE, 4, true },
	{ "musl_child", MUSL_CLONE, 4 },
};

/* FP points into the parent's stack, where the call of clone() still lies. */
TEST_EACH(clones)
{
	new_bare_task(FN(BARE) + c->at);
	code(FN(BARE), c->code);
	call(RET(8), FN(BARE));
	code(RET(8), OPS(ADD_RSP(16), POP_RBP, RETURN));
	task.regs.r[RBP] = WORD(1003);
	set_words(1000, WORDS(RET(8), 0, 0, 0, RET(START)));
	if (c->is_parent) {
		stack[0] = RET(START);
		check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
	} else {
		check_walk(DWU_END_COMPLETE, NO_FRAMES);
	}
}

TEST(child_of_clone_does_not_teach_that_the_parent_has_no_caller)
{
	new_bare_task(FN(BARE) + 7);
	code(FN(BARE), GO_CLONE);
	check_walk(DWU_END_COMPLETE, NO_FRAMES);
	stack[0] = RET(START);
	assert_int_equal(caller_in(0), RET(START));
}

/* As Go's asyncPreempt(), which returns to wherever a signal stopped a goroutine. */
TEST(frame_record_that_returns_to_an_interrupted_instruction)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(ADD_RSP(32), POP_RBP, RETURN));
	code(FN(8), OPS(PUSH_RBX, POP_RBX, RETURN));
	task.regs.r[RBP] = WORD(4);
	set_words(5, WORDS(FN(8) + 1, 0, RET(START)));
	check_walk(DWU_END_COMPLETE, WORDS(FN(8) + 1, RET(START)));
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

static const struct {
	const char *name;
	struct ops code;
	unsigned long above;
} bases[] = {
	/* This stack is an array in the frame of the function that made it. */
	{ "base_that_exits", OPS(CALL_RAX, 0xf4), RET(START) },
	{ "base_that_jumps_to_a_scheduler", OPS(JMP_RAX) },
};

TEST_EACH(bases)
{
	new_bare_task(FN(0));
	function(0, NO_OPS);
	code(FN(8), c->code);
	task.regs.r[RBP] = c->above ? WORD(2) : 0;
	set_words(0, WORDS(FN(8), 0, 0, c->above));
	check_method(DWU_BY_STACK_BASE, WORDS(FN(8)));
}

/* Go's scheduler loads SP with the same bytes, and has no caller. */
TEST(ordinary_code_that_looks_like_a_runtimes)
{
	new_bare_task(FN(0));
	function(0, NO_OPS);
	code(FN(8), OPS(0x48, 0x8b, 0x63, 0x38, CALL_RAX, 0xc9, RETURN));
	task.regs.r[RBP] = WORD(2);
	set_words(0, WORDS(FN(8) + 6, 0, 0, RET(START)));
	check_walk(DWU_END_COMPLETE, WORDS(FN(8) + 6, RET(START)));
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

/* As Go's asmcgocall(), which sets no FP. */
TEST(caller_of_a_stack_switch_is_not_skipped)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(0x48, 0x2b, 0x34, 0x24, 0x48, 0x89, 0xf4, RETURN));
	call(RET(8), FN(BARE));
	code(RET(8), OPS(ADD_RSP(16), POP_RBP, RETURN));
	task.regs.r[RBP] = WORD(1003);
	set_words(1000, WORDS(RET(8), 0, 0, 0, RET(START)));
	check_walk(DWU_END_COMPLETE, WORDS(RET(8), RET(START)));
}

enum {
	GREGS = 1 + 5,
	SAVED_RBX = 11,
	SAVED_RAX = 13,
	SAVED_RSP = 15,
	SAVED_RIP
};

/* As in musl: the trampoline directly follows a function that has CFI. */
static void new_task_in_handler(unsigned long interrupted)
{
	new_bare_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(DW_CFA_def_cfa, RBX, 8));
	function(BARE - 1, NO_OPS);
	code(FN(BARE), OPS(SIGRETURN));
	stack[0] = FN(BARE);
	stack[GREGS + SAVED_RBX] = WORD(60);
	stack[GREGS + SAVED_RSP] = WORD(50);
	stack[GREGS + SAVED_RIP] = interrupted;
}

TEST(signal_trampoline_with_no_cfi)
{
	new_task_in_handler(FN(1));
	stack[60] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(FN(BARE), FN(1), RET(START)));
}

TEST(signal_after_a_call_through_a_null_pointer)
{
	new_task_in_handler(0);
	stack[50] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(FN(BARE), RET(START)));
}

#define NOWHERE 0x238

/* START called function 2, which has left for NOWHERE with word @slot on top. */
static const struct {
	const char *name;
	unsigned long rax;
	unsigned int slot;
	bool found;
} jumps[] = {
	{ "tail_call_to_no_code", NOWHERE, 51, true },
	{ "jump_to_no_code_from_inside_a_frame", NOWHERE, 50, false },
	{ "no_code_and_no_sign_of_a_jump", NOWHERE + 8, 51, false },
};

TEST_EACH(jumps)
{
	new_task_in_handler(NOWHERE);
	code(FN(2), OPS(PUSH_RBX, POP_RBX, JMP_RAX));
	call(RET(START), FN(2));
	stack[GREGS + SAVED_RAX] = c->rax;
	stack[GREGS + SAVED_RSP] = WORD(c->slot);
	stack[c->slot] = RET(START);
	if (c->found)
		check_walk(DWU_END_COMPLETE, WORDS(FN(BARE), RET(START)));
	else
		check_walk(DWU_END_NO_CFI, WORDS(FN(BARE)));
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
