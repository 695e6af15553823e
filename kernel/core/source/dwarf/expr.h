/* SPDX-License-Identifier: GPL-2.0 */
/* A bounded evaluator for the DWARF expressions that CFI may hold. */
#ifndef DWU_EXPR_H
#define DWU_EXPR_H

#include "core/cursor.h"

enum dwu_expr_result {
	DWU_EXPR_OK,
	/* Malformed, not allowed in CFI, or it misuses its stack. */
	DWU_EXPR_INVALID,
	DWU_EXPR_DIVIDE_BY_ZERO,
	DWU_EXPR_NO_REGISTER,
	DWU_EXPR_NO_MEMORY,
	DWU_EXPR_NO_STEPS,
};

/**
 * struct dwu_expr_env - all that an expression can see
 * @reg: gets a register by its DWARF number
 * @read: gets 1, 2, 4 or 8 bytes of memory, zero-extended
 * @ctx: for the two above
 * @steps: operations left, counted down so that expressions can share a budget
 * @addr_size: 4 or 8, the width of all arithmetic
 */
struct dwu_expr_env {
	bool (*reg)(void *ctx, u64 reg, u64 *value);
	bool (*read)(void *ctx, u64 addr, unsigned int size, u64 *value);
	void *ctx;
	unsigned int *steps;
	u8 addr_size;
};

enum dwu_expr_result dwu_expr_eval(const struct dwu_expr_env *env,
				   struct dwu_cursor code, const u64 *cfa,
				   u64 *result);

#endif /* DWU_EXPR_H */
