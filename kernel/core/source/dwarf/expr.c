// SPDX-License-Identifier: GPL-2.0
#include "core/source/dwarf/expr.h"

#include "core/bounds.h"

enum {
	OP_ADDR = 0x03,
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_DUP = 0x12,
	OP_DROP = 0x13,
	OP_OVER = 0x14,
	OP_PICK = 0x15,
	OP_SWAP = 0x16,
	OP_ROT = 0x17,
	OP_ABS = 0x19,
	OP_AND = 0x1a,
	OP_DIV = 0x1b,
	OP_MINUS = 0x1c,
	OP_MOD = 0x1d,
	OP_MUL = 0x1e,
	OP_NEG = 0x1f,
	OP_NOT = 0x20,
	OP_OR = 0x21,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_SHR = 0x25,
	OP_SHRA = 0x26,
	OP_XOR = 0x27,
	OP_BRA = 0x28,
	OP_EQ = 0x29,
	OP_GE = 0x2a,
	OP_GT = 0x2b,
	OP_LE = 0x2c,
	OP_LT = 0x2d,
	OP_NE = 0x2e,
	OP_SKIP = 0x2f,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_REG0 = 0x50,
	OP_REG31 = 0x6f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_REGX = 0x90,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
};

/* After an error, operations run on harmlessly until the loop sees it. */
struct machine {
	const struct dwu_expr_env *env;
	const u8 *begin;
	struct dwu_cursor code;
	enum dwu_expr_result error;
	unsigned int depth;
	u64 stack[DWU_MAX_EXPR_STACK];
};

static u64 fail(struct machine *m, enum dwu_expr_result error)
{
	if (!m->error)
		m->error = error;
	return 0;
}

static void push(struct machine *m, u64 value)
{
	if (m->depth == DWU_MAX_EXPR_STACK)
		fail(m, DWU_EXPR_INVALID);
	else
		m->stack[m->depth++] = m->env->addr_size == 4 ? (u32)value :
								value;
}

static u64 pop(struct machine *m)
{
	return m->depth ? m->stack[--m->depth] : fail(m, DWU_EXPR_INVALID);
}

static u64 peek(struct machine *m, unsigned int index)
{
	if (index >= m->depth)
		return fail(m, DWU_EXPR_INVALID);
	return m->stack[m->depth - 1 - index];
}

static s64 as_signed(const struct machine *m, u64 value)
{
	return sign_extend64(value, m->env->addr_size * 8 - 1);
}

static u64 read_register(struct machine *m, u64 reg)
{
	u64 value;

	if (!m->env->reg(m->env->ctx, reg, &value))
		return fail(m, DWU_EXPR_NO_REGISTER);
	return value;
}

static u64 read_memory(struct machine *m, unsigned int size)
{
	u64 addr = pop(m), value;

	if (m->error || !size || size & (size - 1) || size > m->env->addr_size)
		return fail(m, DWU_EXPR_INVALID);
	if (!m->env->read(m->env->ctx, addr, size, &value))
		return fail(m, DWU_EXPR_NO_MEMORY);
	return value;
}

static void branch(struct machine *m, bool taken)
{
	s64 distance = dwu_signed(&m->code, 2);
	s64 target = m->code.pos - m->begin + distance;

	if (!taken)
		return;
	if (target < 0 || target > m->code.end - m->begin)
		fail(m, DWU_EXPR_INVALID);
	else
		m->code.pos = m->begin + target;
}

/* Any opcode that is not known by now is an error. */
static u64 binary(struct machine *m, u8 op)
{
	u64 b = pop(m), a = pop(m);
	s64 sa = as_signed(m, a), sb = as_signed(m, b);

	switch (op) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		if (!b)
			return fail(m, DWU_EXPR_DIVIDE_BY_ZERO);
		/* The lowest number divided by -1 would trap. */
		return sb == -1 ? -a : (u64)div64_s64(sa, sb);
	case OP_MOD:
		if (!b)
			return fail(m, DWU_EXPR_DIVIDE_BY_ZERO);
		return a - div64_u64(a, b) * b;
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return sa >> min_t(u64, b, 63);
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return sa >= sb;
	case OP_GT:
		return sa > sb;
	case OP_LE:
		return sa <= sb;
	case OP_LT:
		return sa < sb;
	}
	return fail(m, DWU_EXPR_INVALID);
}

/* The operations that leave one new value on the stack. */
static u64 compute(struct machine *m, u8 op)
{
	struct dwu_cursor *c = &m->code;
	unsigned int size;
	u64 value;

	switch (op) {
	case OP_LIT0 ... OP_LIT31:
		return op - OP_LIT0;
	case OP_ADDR:
		return dwu_unsigned(c, m->env->addr_size);
	case OP_CONST1U ... OP_CONST8S:
		size = 1 << (op - OP_CONST1U) / 2;
		return op & 1 ? (u64)dwu_signed(c, size) :
				dwu_unsigned(c, size);
	case OP_CONSTU:
	case OP_CONSTS:
		return dwu_leb(c, op == OP_CONSTS);
	case OP_REG0 ... OP_REG31:
		return read_register(m, op - OP_REG0);
	case OP_REGX:
		return read_register(m, dwu_uleb(c));
	case OP_BREG0 ... OP_BREG31:
		return read_register(m, op - OP_BREG0) + dwu_sleb(c);
	case OP_BREGX:
		value = read_register(m, dwu_uleb(c));
		return value + dwu_sleb(c);
	case OP_DEREF:
		return read_memory(m, m->env->addr_size);
	case OP_DEREF_SIZE:
		return read_memory(m, dwu_u8(c));
	case OP_DUP:
		return peek(m, 0);
	case OP_OVER:
		return peek(m, 1);
	case OP_PICK:
		return peek(m, dwu_u8(c));
	case OP_ABS:
		value = pop(m);
		return as_signed(m, value) < 0 ? -value : value;
	case OP_NEG:
		return -pop(m);
	case OP_NOT:
		return ~pop(m);
	case OP_PLUS_UCONST:
		return pop(m) + dwu_uleb(c);
	}
	return binary(m, op);
}

/* Moves the top of the stack down below the next @count values. */
static void sink(struct machine *m, unsigned int count)
{
	if (count >= m->depth) {
		fail(m, DWU_EXPR_INVALID);
		return;
	}
	for (unsigned int i = m->depth - 1; count--; i--)
		swap(m->stack[i], m->stack[i - 1]);
}

static void step(struct machine *m, u8 op)
{
	switch (op) {
	case OP_NOP:
		break;
	case OP_DROP:
		pop(m);
		break;
	case OP_SWAP:
		sink(m, 1);
		break;
	case OP_ROT:
		sink(m, 2);
		break;
	case OP_SKIP:
		branch(m, true);
		break;
	case OP_BRA:
		branch(m, pop(m));
		break;
	default:
		push(m, compute(m, op));
	}
}

/**
 * dwu_expr_eval() - evaluate an expression
 * @env: registers, memory and the budget of steps
 * @code: the expression
 * @cfa: is pushed first, for a register's rule; NULL for the CFA's own rule
 * @result: the top of the stack at the end
 *
 * Return: %DWU_EXPR_OK, or why there is no result.
 */
enum dwu_expr_result dwu_expr_eval(const struct dwu_expr_env *env,
				   struct dwu_cursor code, const u64 *cfa,
				   u64 *result)
{
	struct machine m = { .env = env, .begin = code.pos, .code = code };

	if (cfa)
		push(&m, *cfa);

	while (dwu_left(&m.code) && !m.error) {
		if (!*env->steps)
			return DWU_EXPR_NO_STEPS;
		--*env->steps;
		step(&m, dwu_u8(&m.code));
		if (m.code.failed)
			return DWU_EXPR_INVALID;
	}
	*result = pop(&m);
	return m.error;
}
