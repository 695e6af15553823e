// SPDX-License-Identifier: GPL-2.0
/* Each operation of an expression. */
#include "unit.h"

#include "core/source/dwarf/expr.h"

#define LIT(n) (DW_OP_lit0 + (n))
#define MINUS(n) LIST(DW_OP_consts, SLEB(-(n)))
#define LOWEST LIST(DW_OP_const8u, 0, 0, 0, 0, 0, 0, 0, 0x80)
#define MEMORY 16

/* Register n holds 100 * n. */
static bool get_register(void *ctx, u64 reg, u64 *value)
{
	*value = reg * 100;
	return reg < 50;
}

static bool get_memory(void *ctx, u64 addr, unsigned int size, u64 *value)
{
	*value = 0x8887868584838281 & GENMASK_ULL(8 * size - 1, 0);
	return addr == MEMORY;
}

static unsigned int steps;

static enum dwu_expr_result evaluate(struct ops code, u8 addr_size,
				     bool big_endian, const u64 *cfa,
				     u64 *value)
{
	const struct dwu_expr_env env = { get_register, get_memory, NULL,
					  &steps, addr_size };

	steps = 100;
	return dwu_expr_eval(&env, dwu_cursor(code.data, code.size, big_endian),
			     cfa, value);
}

static const struct {
	const char *name;
	struct ops code;
	u64 value;
	bool narrow;
	bool big_endian;
} values[] = {
	{ "lit0", OPS(LIT(0)), 0 },
	{ "lit31", OPS(LIT(31)), 31 },
	{ "addr", OPS(DW_OP_addr, 1, 2, 3, 4, 5, 6, 7, 8), 0x0807060504030201 },
	{ "const1u", OPS(DW_OP_const1u, 0xfe), 0xfe },
	{ "const1s", OPS(DW_OP_const1s, 0xfe), -2 },
	{ "const2u", OPS(DW_OP_const2u, 0xfe, 0xff), 0xfffe },
	{ "const2s", OPS(DW_OP_const2s, 0xfe, 0xff), -2 },
	{ "const4u", OPS(DW_OP_const4u, 0xfe, 0xff, 0xff, 0xff), 0xfffffffe },
	{ "const4s", OPS(DW_OP_const4s, 0xfe, 0xff, 0xff, 0xff), -2 },
	{ "const8u", OPS(LOWEST), BIT_ULL(63) },
	{ "const8s", OPS(DW_OP_const8s, 0, 0, 0, 0, 0, 0, 0, 0xff),
	  0xffULL << 56 },
	{ "constu", OPS(DW_OP_constu, 0xb9, 0x64), 12857 },
	{ "consts", OPS(DW_OP_consts, 0xff, 0x7e), -129 },
	{ "reg", OPS(DW_OP_reg31), 3100 },
	{ "regx", OPS(DW_OP_regx, 46), 4600 },
	{ "breg", OPS(DW_OP_breg7, SLEB(-8)), 692 },
	{ "bregx", OPS(DW_OP_bregx, 46, SLEB(-1)), 4599 },
	{ "deref", OPS(LIT(MEMORY), DW_OP_deref), 0x8887868584838281 },
	{ "deref_size", OPS(LIT(MEMORY), DW_OP_deref_size, 2), 0x8281 },
	{ "dup", OPS(LIT(3), DW_OP_dup, DW_OP_mul), 9 },
	{ "drop", OPS(LIT(1), LIT(2), DW_OP_drop), 1 },
	{ "over", OPS(LIT(1), LIT(2), DW_OP_over), 1 },
	{ "pick", OPS(LIT(1), LIT(2), LIT(3), DW_OP_pick, 2), 1 },
	{ "swap", OPS(LIT(1), LIT(5), DW_OP_swap, DW_OP_minus), 4 },
	{ "rot",
	  OPS(LIT(1), LIT(5), LIT(9), DW_OP_rot, DW_OP_minus, DW_OP_minus),
	  9 - (1 - 5) },
	{ "abs", OPS(MINUS(5), DW_OP_abs, DW_OP_abs), 5 },
	{ "neg", OPS(LIT(5), DW_OP_neg), -5 },
	{ "not", OPS(LIT(5), DW_OP_not), ~5 },
	{ "and", OPS(LIT(12), LIT(10), DW_OP_and), 8 },
	{ "or", OPS(LIT(12), LIT(10), DW_OP_or), 14 },
	{ "xor", OPS(LIT(12), LIT(10), DW_OP_xor), 6 },
	{ "plus", OPS(LIT(12), LIT(10), DW_OP_plus), 22 },
	{ "plus_uconst", OPS(LIT(1), DW_OP_plus_uconst, 0x7f), 128 },
	{ "minus", OPS(LIT(10), LIT(12), DW_OP_minus), -2 },
	{ "mul", OPS(MINUS(3), LIT(4), DW_OP_mul), -12 },
	{ "div_is_signed", OPS(MINUS(7), LIT(2), DW_OP_div), -3 },
	{ "div_does_not_trap", OPS(LOWEST, MINUS(1), DW_OP_div), BIT_ULL(63) },
	{ "mod_is_unsigned", OPS(MINUS(1), LIT(10), DW_OP_mod), 5 },
	{ "shl", OPS(LIT(3), LIT(4), DW_OP_shl), 48 },
	{ "shr", OPS(LOWEST, LIT(31), DW_OP_shr), BIT_ULL(32) },
	{ "shra", OPS(MINUS(16), LIT(2), DW_OP_shra), -4 },
	{ "shl_too_far", OPS(LIT(3), DW_OP_const1u, 64, DW_OP_shl), 0 },
	{ "shr_too_far", OPS(LIT(3), DW_OP_const1u, 64, DW_OP_shr), 0 },
	{ "shra_too_far", OPS(MINUS(3), DW_OP_const1u, 64, DW_OP_shra), -1 },
	{ "skip", OPS(LIT(1), DW_OP_skip, 1, 0, LIT(2)), 1 },
	{ "bra_taken", OPS(LIT(7), LIT(1), DW_OP_bra, 1, 0, LIT(2)), 7 },
	{ "bra_not_taken", OPS(LIT(7), LIT(0), DW_OP_bra, 99, 0, LIT(2)), 2 },
	{ "bra_backwards",
	  OPS(LIT(9), LIT(1), DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff),
	  0 },
	{ "nop", OPS(LIT(1), DW_OP_nop), 1 },
	{ "narrow_addr", OPS(DW_OP_addr, 1, 2, 3, 4), 0x04030201, true },
	{ "narrow_deref", OPS(LIT(MEMORY), DW_OP_deref), 0x84838281, true },
	{ "narrow_wraps", OPS(LIT(0), LIT(1), DW_OP_minus), U32_MAX, true },
	{ "narrow_shr", OPS(MINUS(1), LIT(28), DW_OP_shr), 15, true },
	{ "narrow_shra", OPS(MINUS(1), LIT(28), DW_OP_shra), U32_MAX, true },
	{ "narrow_compare", OPS(MINUS(1), LIT(0), DW_OP_lt), 1, true },
	{ "big_endian", OPS(DW_OP_const2u, 1, 2, DW_OP_skip, 0, 1, LIT(0)),
	  0x102, true, true },
};

TEST_EACH(values)
{
	u64 value;

	assert_int_equal(evaluate(c->code, c->narrow ? 4 : 8, c->big_endian,
				  NULL, &value),
			 DWU_EXPR_OK);
	assert_int_equal(value, c->value);
}

/* The results for -1, 0 and 1, against 0. */
static const struct {
	const char *name;
	u8 op;
	bool results[3];
} comparisons[] = {
	{ "eq", DW_OP_eq, { 0, 1, 0 } }, { "ne", DW_OP_ne, { 1, 0, 1 } },
	{ "lt", DW_OP_lt, { 1, 0, 0 } }, { "le", DW_OP_le, { 1, 1, 0 } },
	{ "gt", DW_OP_gt, { 0, 0, 1 } }, { "ge", DW_OP_ge, { 0, 1, 1 } },
};

TEST_EACH(comparisons)
{
	for (int i = 0; i < 3; i++) {
		u64 value;

		assert_false(evaluate(OPS(MINUS(1 - i), LIT(0), c->op), 8,
				      false, NULL, &value));
		assert_int_equal(value, c->results[i]);
	}
}

static const struct {
	const char *name;
	struct ops code;
	enum dwu_expr_result error;
} errors[] = {
	{ "empty", { (const u8 *)"", 0 }, DWU_EXPR_INVALID },
	{ "underflow", OPS(LIT(1), DW_OP_plus), DWU_EXPR_INVALID },
	{ "pick_too_deep", OPS(LIT(1), DW_OP_pick, 1), DWU_EXPR_INVALID },
	{ "rot_of_two", OPS(LIT(1), LIT(1), DW_OP_rot), DWU_EXPR_INVALID },
	{ "short_operand", OPS(DW_OP_const2u, 1), DWU_EXPR_INVALID },
	{ "not_for_cfi", OPS(LIT(1), LIT(1), DW_OP_call_frame_cfa),
	  DWU_EXPR_INVALID },
	{ "skip_past_the_end", OPS(LIT(1), DW_OP_skip, 1, 0),
	  DWU_EXPR_INVALID },
	{ "skip_before_the_start", OPS(DW_OP_skip, 0xfc, 0xff),
	  DWU_EXPR_INVALID },
	{ "deref_of_nothing", OPS(LIT(MEMORY), DW_OP_deref_size, 0),
	  DWU_EXPR_INVALID },
	{ "deref_too_wide", OPS(LIT(MEMORY), DW_OP_deref_size, 16),
	  DWU_EXPR_INVALID },
	{ "div_by_zero", OPS(LIT(1), LIT(0), DW_OP_div),
	  DWU_EXPR_DIVIDE_BY_ZERO },
	{ "mod_by_zero", OPS(LIT(1), LIT(0), DW_OP_mod),
	  DWU_EXPR_DIVIDE_BY_ZERO },
	{ "unknown_register", OPS(DW_OP_regx, 50), DWU_EXPR_NO_REGISTER },
	{ "unreadable", OPS(LIT(0), DW_OP_deref), DWU_EXPR_NO_MEMORY },
	{ "endless_loop", OPS(DW_OP_skip, 0xfd, 0xff), DWU_EXPR_NO_STEPS },
};

TEST_EACH(errors)
{
	u64 value;

	assert_int_equal(evaluate(c->code, 8, false, NULL, &value), c->error);
}

TEST(cfa_is_pushed_first)
{
	u64 cfa = 50, value;

	assert_false(
		evaluate(OPS(LIT(8), DW_OP_minus), 8, false, &cfa, &value));
	assert_int_equal(value, 42);
	assert_int_equal(steps, 98);
}

TEST(stack_limit)
{
	u8 code[DWU_MAX_EXPR_STACK + 1];
	struct ops ops = { memset(code, LIT(1), sizeof(code)), sizeof(code) };
	u64 value;

	assert_int_equal(evaluate(ops, 8, false, NULL, &value),
			 DWU_EXPR_INVALID);
	ops.size--;
	assert_int_equal(evaluate(ops, 8, false, NULL, &value), DWU_EXPR_OK);
}
