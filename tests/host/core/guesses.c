// SPDX-License-Identifier: GPL-2.0
/* x86-64 user frames with no CFI. Function BARE has none. */
#include "stack.h"

#define BARE 4
#define SIGRETURN OPS(0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05)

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

static void new_guessing_task(unsigned long pc)
{
	new_task(pc);
	task.guesses = true;
	memset(task.text, 0x90, sizeof(task.text));
	call(RET(START), FN(BARE));
}

/* The return address is in word @slot, when the PC is @at bytes into @code. */
static const struct {
	const char *name;
	struct ops code;
	unsigned int at, slot;
} places[] = {
	{ "endbr64", OPS(0xf3, 0x0f, 0x1e, 0xfa), 0, 0 },
	{ "before_push_rbp", OPS(0x55, 0x48, 0x89, 0xe5), 0, 0 },
	{ "after_push_rbp", OPS(0x55, 0x48, 0x89, 0xe5), 1, 1 },
	{ "ret", OPS(0x53, 0x5b, 0xc3), 2, 0 },
	{ "repz_ret", OPS(0x53, 0x5b, 0xf3, 0xc3), 2, 0 },
	{ "after_a_prologue",
	  OPS(0xf3, 0x0f, 0x1e, 0xfa, 0x41, 0x54, 0x55, 0x48, 0x83, 0xec, 24),
	  13, 5 },
	{ "init", OPS(0x48, 0x83, 0xec, 8, 0x90, 0x48, 0x83, 0xc4, 8, 0xc3), 4,
	  1 },
	{ "plt_jump", OPS(0xff, 0x25, 0, 0, 0, 1), 0, 0 },
	{ "plt_push", OPS(0x68, 1, 0, 0, 0, 0xe9), 0, 0 },
	{ "plt_after_push", OPS(0x68, 1, 0, 0, 0, 0xe9), 5, 1 },
	{ "mold_plt", OPS(0x41, 0xbb, 1, 0, 0, 0, 0xff, 0x25), 0, 0 },
	{ "mold_plt_header", OPS(0x41, 0x53, 0xff, 0x35), 0, 0 },
	{ "plt_header", OPS(0xff, 0x35, 0, 0, 0, 1, 0xff, 0x25), 6, 2 },
};

TEST_EACH(places)
{
	new_guessing_task(FN(BARE) + c->at);
	code(FN(BARE), c->code);
	stack[c->slot] = RET(START);
	assert_int_equal(
		check_walk(DWU_END_COMPLETE, WORDS(RET(START))).nr_fallback, 1);
}

TEST(stale_return_address_is_not_taken)
{
	new_guessing_task(FN(BARE) + 8);
	code(FN(BARE), OPS(0x53, 0x53));
	stack[1] = RET(START);
	check_walk(DWU_END_NO_CFI, NO_FRAMES);
}

TEST(address_after_no_call_is_not_taken)
{
	new_guessing_task(FN(BARE));
	code(FN(BARE), OPS(0xc3));
	stack[0] = RET(START) + 8;
	check_walk(DWU_END_NO_CFI, NO_FRAMES);
}

TEST(leaf_called_through_a_pointer)
{
	new_guessing_task(JIT + 8);
	code(RET(START) - 5, OPS(0x90, 0xff, 0x54, 0x24, 8));
	stack[0] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(RET(START)));
}

TEST(frame_pointers_and_then_dwarf_again)
{
	struct trace trace;

	new_guessing_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(CFA_OFFSET(16)));
	call(RET(8), FN(0));
	task.regs.r[RBP] = WORD(2);
	set_words(0, WORDS(RET(8) - CODE + JIT, 0, WORD(6), JIT + 8, 0, 0, 0,
			   RET(1), 0, RET(START)));
	trace = check_walk(DWU_END_COMPLETE, WORDS(RET(8) - CODE + JIT, JIT + 8,
						   RET(1), RET(START)));
	assert_int_equal(trace.nr_fallback, 2);
}

/* As in musl: the trampoline directly follows a function that has CFI. */
TEST(signal_trampoline_with_no_cfi)
{
	enum {
		GREGS = 1 + 5,
		SAVED_RBX = 11,
		SAVED_RSP = 15,
		SAVED_RIP
	};

	new_guessing_task(FN(0));
	function(0, NO_OPS);
	function(1, OPS(DW_CFA_def_cfa, RBX, 8));
	function(BARE - 1, NO_OPS);
	code(FN(BARE), SIGRETURN);
	stack[0] = FN(BARE);
	stack[GREGS + SAVED_RBX] = WORD(60);
	stack[GREGS + SAVED_RSP] = WORD(50);
	stack[GREGS + SAVED_RIP] = FN(1);
	stack[60] = RET(START);
	check_walk(DWU_END_COMPLETE, WORDS(FN(BARE), FN(1), RET(START)));
}

/* Instructions that take no stack must not make a prologue endless. */
TEST(work_on_a_prologue_is_bounded)
{
	new_guessing_task(FN(START) - 2);
	for (unsigned long at = CODE; at < task.pc - 2; at += 4)
		code(at, OPS(0x48, 0x83, 0xec, 0));
	code(CODE, OPS(0x48, 0x83, 0xec, 1));
	call(RET(START), CODE);
	for (int i = 0; i < 32; i++)
		stack[i] = RET(START);
	check_walk(DWU_END_NO_CFI, NO_FRAMES);
}
