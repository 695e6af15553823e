// SPDX-License-Identifier: GPL-2.0
/* User frames with no CFI, in the code of files. */
#include "bare.h"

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

/* What pushes a call's arguments looks like a prologue, and a stale word fits it. */
TEST(arguments_are_not_taken_for_a_frame)
{
	new_bare_task(FN(BARE + 1) + 7);
	task.pc_is_return_address = true;
	code(FN(BARE), OPS(PUSH_RBX, SUB_RSP(16)));
	long_body(FN(BARE) + 5, FN(BARE + 1));
	code(FN(BARE + 1),
	     OPS(SUB_RSP(24), 0xf8, CALL_RAX, ADD_RSP(32), CALL_RAX, LOOP(2)));
	code(FN(BARE + 1) - 1, OPS(0x50));
	function(1, NO_OPS);
	call(RET(1), FN(2));
	stack[3] = RET(1);
	stack[7] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

TEST(endless_leaf_is_named_by_its_call)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(LOOP(0)));
	call(RET(START), FN(BARE));
	stack[0] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

/* As Go's gogo(), which is about to load SP. */
TEST(entry_that_jumps_back_to_code_with_no_return)
{
	new_bare_task(FN(BARE));
	code(FN(BARE), OPS(0x48, 0x8b, 0x23, 0xff, 0x63, 8));
	code(FN(BARE + 1), OPS(LOOP(FUNCTION)));
	call(RET(START), FN(BARE + 1));
	stack[0] = RET(START);
	check_method(DWU_BY_CALL, WORDS(RET(START)));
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
