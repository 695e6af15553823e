// SPDX-License-Identifier: GPL-2.0
/* Applies any rule to a whole set of registers. */
#include "core/walk/apply.h"

#include "core/source/dwarf/expr.h"

/* A frame record this far from SP is no frame's own. */
#define MAX_FRAME_SIZE (1 << 20)

struct callee {
	struct dwu_walk *w;
	const struct dwu_frame *frame;
	const struct dwu_table *table;
	unsigned long cfa;
};

/* Gets a register of @frame, which is the one that @w->regs belongs to. */
bool dwu_frame_reg(struct dwu_walk *w, const struct dwu_frame *frame, u64 reg,
		   unsigned long *value)
{
	if (reg == w->abi->sp)
		*value = frame->sp;
	else if (reg == w->abi->fp)
		*value = frame->fp;
	else if (reg == w->abi->pc && reg != DWU_NO_REG)
		*value = frame->pc;
	else if (reg >= w->abi->nr_regs)
		return w->ops->pseudo_reg && w->ops->pseudo_reg(w, reg, value);
	else if (w->regs->known & BIT_ULL(reg))
		*value = w->regs->r[reg];
	else
		return false;
	return true;
}

static bool expr_reg(void *ctx, u64 reg, u64 *value)
{
	struct callee *c = ctx;
	unsigned long word;

	if (!dwu_frame_reg(c->w, c->frame, reg, &word))
		return false;
	*value = word;
	return true;
}

static bool expr_read(void *ctx, u64 addr, unsigned int size, u64 *value)
{
	struct callee *c = ctx;
	unsigned long word;

	if (!c->w->ops->read(c->w, addr, size, &word))
		return false;
	*value = word;
	return true;
}

static enum dwu_end evaluate(struct callee *c, u32 expr, bool push_cfa,
			     unsigned long *value)
{
	unsigned int steps = DWU_MAX_EXPR_STEPS - c->w->nr_expr_steps;
	const struct dwu_expr_env env = {
		.reg = expr_reg,
		.read = expr_read,
		.ctx = c,
		.steps = &steps,
		.addr_size = sizeof(long),
	};
	enum dwu_expr_result error;
	u64 cfa = c->cfa, result = 0;

	error = dwu_expr_eval(&env, dwu_table_expr(c->table, expr),
			      push_cfa ? &cfa : NULL, &result);
	c->w->nr_expr_steps = DWU_MAX_EXPR_STEPS - steps;
	*value = result;
	if (error == DWU_EXPR_NO_MEMORY)
		return DWU_END_BAD_STACK;
	return error ? DWU_END_BAD_RULE : DWU_GOING;
}

static enum dwu_end from_register(struct callee *c, unsigned int reg,
				  unsigned long *value)
{
	return dwu_frame_reg(c->w, c->frame, reg, value) ? DWU_GOING :
							   DWU_END_BAD_RULE;
}

static enum dwu_end from_memory(struct callee *c, unsigned long addr,
				unsigned long *value)
{
	return dwu_read_word(c->w, addr, value) ? DWU_GOING : DWU_END_BAD_STACK;
}

static enum dwu_end from_expr_slot(struct callee *c,
				   const struct dwu_save *save,
				   unsigned long *value)
{
	enum dwu_end end = evaluate(c, save->value, true, value);

	/*
	 * In a function that realigns its stack, GCC leaves "FP = *FP" standing
	 * after the epilogue has restored FP, which then points above the frame.
	 */
	if (end || (save->column == c->w->abi->fp && *value == c->frame->fp &&
		    *value >= c->cfa))
		return end;
	return from_memory(c, *value, value);
}

static enum dwu_end recover(struct callee *c, const struct dwu_save *save,
			    unsigned long *value)
{
	switch (save->how) {
	case DWU_AT_OFFSET:
		return from_memory(c, c->cfa + save->value, value);
	case DWU_IS_OFFSET:
		*value = c->cfa + save->value;
		return DWU_GOING;
	case DWU_SAME:
		return from_register(c, save->column, value);
	case DWU_IN_REGISTER:
		/* A frame is not its own caller. */
		if (save->column == DWU_COLUMN_RA &&
		    save->value == c->w->abi->pc)
			break;
		return from_register(c, save->value, value);
	case DWU_AT_EXPR:
		return from_expr_slot(c, save, value);
	case DWU_IS_EXPR:
		return evaluate(c, save->value, true, value);
	}
	return DWU_END_BAD_RULE;
}

static enum dwu_end find_cfa(struct callee *c, const struct dwu_rule *rule)
{
	enum dwu_end end;

	if (rule->cfa_is_expr)
		return evaluate(c, rule->cfa_offset, false, &c->cfa);
	end = from_register(c, rule->cfa_reg, &c->cfa);
	c->cfa += rule->cfa_offset;
	return end;
}

static void inherit(struct dwu_regs *to, const struct dwu_regs *from, u32 mask)
{
	to->known = from->known & mask;
	for (u32 left = to->known; left; left &= left - 1)
		to->r[__builtin_ctz(left)] = from->r[__builtin_ctz(left)];
}

/**
 * dwu_apply_rule() - find a frame's caller from its CFI
 * @w: the walk. @w->regs are @frame's; the caller's go to @w->spare, so that
 *	every rule sees the callee's values.
 * @frame: the callee
 * @found: its rule
 * @caller: the result, not yet checked
 *
 * Only the return address and SP must be recovered. Any other register whose
 * rule fails becomes unknown, and may never be missed.
 *
 * Return: %DWU_GOING, or why there is no caller.
 */
enum dwu_end dwu_apply_rule(struct dwu_walk *w, const struct dwu_frame *frame,
			    struct dwu_found found, struct dwu_frame *caller)
{
	const struct dwu_rule *rule = found.rule;
	struct callee c = { .w = w, .frame = frame, .table = found.table };
	struct dwu_regs *regs = w->spare;
	const struct dwu_save *save;
	unsigned long value = 0;
	enum dwu_end end;

	/* The table can have gone since its rule was cached. */
	if (!rule || rule->kind > DWU_RULE_GENERAL)
		return DWU_END_NO_TABLE;
	end = find_cfa(&c, rule);
	if (end)
		return end;

	*caller = (struct dwu_frame){
		.sp = c.cfa,
		.fp = frame->fp,
		.exact = rule->signal,
		.source = dwu_source_of(w, rule->not_dwarf),
	};
	inherit(regs, w->regs, w->abi->callee_saved);

	dwu_for_each_save(save, c.table, rule) {
		end = recover(&c, save, &value);
		if (save->column == DWU_COLUMN_RA) {
			caller->pc = value;
			break;
		} else if (save->column == w->abi->sp) {
			if (!end && save->how != DWU_SAME)
				caller->sp = value;
			else if (end && save->how != DWU_UNDEFINED)
				break;
		} else if (save->column == w->abi->fp) {
			caller->fp = end ? 0 : value;
		} else if (end) {
			regs->known &= ~BIT_ULL(save->column);
		} else {
			regs->known |= BIT_ULL(save->column);
			regs->r[save->column] = value;
		}
	}
	return end;
}

static bool recover_frame(struct callee *c, const struct dwu_rule *rule,
			  struct dwu_frame *caller)
{
	const struct dwu_abi *abi = c->w->abi;
	const struct dwu_save *save;

	if (find_cfa(c, rule))
		return false;
	caller->sp = c->cfa;
	dwu_for_each_save(save, c->table, rule) {
		if (save->column == DWU_COLUMN_RA)
			return !recover(c, save, &caller->pc);
		if (save->column == abi->sp ||
		    (save->column == abi->fp && recover(c, save, &caller->fp)))
			break;
	}
	return false;
}

/*
 * Finds the caller of @frame from PC, SP and FP alone, as for a frame too large
 * for a plain rule. Returns false if that takes more.
 */
bool dwu_apply_rule_briefly(struct dwu_walk *w, const struct dwu_frame *frame,
			    struct dwu_found found, struct dwu_frame *caller)
{
	const struct dwu_rule *rule = found.rule;
	struct callee c = { .w = w, .frame = frame, .table = found.table };
	u32 known = w->regs->known;
	bool recovered;

	if (!rule || rule->kind > DWU_RULE_GENERAL || rule->signal)
		return false;
	*caller = (struct dwu_frame){
		.fp = frame->fp, .source = dwu_source_of(w, rule->not_dwarf)
	};

	/* They are the anchor's, so hide them. */
	w->regs->known = 0;
	recovered = recover_frame(&c, rule, caller);
	w->regs->known = known;
	return recovered;
}

/*
 * Registers that the rule does not name are passed on, even scratch ones: only
 * code that knows its callee to leave one alone has a rule that depends on it.
 */
static void restore_regs(struct dwu_walk *w, const struct dwu_code_rule *rule,
			 unsigned long cfa)
{
	unsigned long base = cfa + dwu_code_saves_base(rule) * sizeof(long);
	struct dwu_regs *regs = w->spare;
	const s8 *saved = rule->saved;

	inherit(regs, w->regs, dwu_is_record_rule(rule) ? 0 : U32_MAX);
	if (w->abi->link != DWU_NO_REG)
		regs->known &= ~BIT_ULL(w->abi->link);
	for (u32 left = dwu_code_saved_regs(w->abi); left;
	     left &= left - 1, saved++) {
		unsigned int reg = __builtin_ctz(left);

		if (!*saved)
			continue;
		regs->known &= ~BIT_ULL(reg);
		if (*saved != DWU_CODE_LOST &&
		    dwu_read_word(w, base + *saved * sizeof(long),
				  &regs->r[reg]))
			regs->known |= BIT_ULL(reg);
	}
}

/*
 * As dwu_apply_rule(), for a rule from machine code. Unless it is @with_regs,
 * only PC, SP and FP are found; see dwu_code_needs_regs().
 */
enum dwu_end dwu_apply_code_rule(struct dwu_walk *w,
				 const struct dwu_frame *frame,
				 const struct dwu_code_rule *rule,
				 struct dwu_frame *caller, bool with_regs)
{
	const long word = sizeof(long);
	unsigned long cfa, sp;

	if (!dwu_frame_reg(w, frame, rule->cfa_reg, &cfa))
		return DWU_END_BAD_RULE;
	/* Below SP are frames that have returned, and small numbers. */
	if (dwu_is_record_rule(rule) && cfa - frame->sp >= MAX_FRAME_SIZE)
		return DWU_END_BAD_STACK;
	if (rule->flags & DWU_CODE_CFA_SAVED) {
		/* A word below SP has yet to be pushed. */
		cfa += rule->slot * word;
		if (cfa < frame->sp || !dwu_read_word(w, cfa, &cfa))
			return DWU_END_BAD_STACK;
	}
	cfa += rule->cfa_offset;

	*caller = (struct dwu_frame){
		.sp = cfa,
		.fp = rule->fp ? 0 : frame->fp,
		.sp_is_bound = rule->flags & DWU_CODE_SP_BOUND,
		.is_unbuilt = rule->flags & DWU_CODE_BUILDS_FRAME,
		.source = rule->method == DWU_BY_FRAME_POINTER ?
				  DWU_FROM_RECORD :
				  DWU_FROM_CODE,
	};
	if (rule->flags & DWU_CODE_RA_IN_REG ?
		    !dwu_frame_reg(w, frame, rule->ra, &caller->pc) :
		    !dwu_read_word(w, cfa + rule->ra * word, &caller->pc))
		return DWU_END_BAD_STACK;
	if (rule->fp && rule->fp != DWU_CODE_FP_LOST &&
	    !dwu_read_word(w, cfa + rule->fp * word, &caller->fp))
		return DWU_END_BAD_STACK;
	if (rule->flags & DWU_CODE_SP_SAVED &&
	    !dwu_read_word(w, cfa + rule->slot * word, &caller->sp))
		return DWU_END_BAD_STACK;
	if (rule->flags & DWU_CODE_SP_IN_REG && with_regs &&
	    dwu_frame_reg(w, frame, rule->slot, &sp) &&
	    sp - cfa < DWU_MAX_SPARE_BYTES) {
		caller->sp = sp;
		caller->sp_is_bound = false;
	}
	/* An interpreter's callee may use the spare end of its caller's frame. */
	sp = rule->flags & DWU_CODE_RA_IN_REG ? max(cfa, frame->sp) : cfa;
	if (sp - caller->sp < DWU_MAX_SPARE_BYTES)
		caller->sp = sp;
	if (with_regs)
		restore_regs(w, rule, cfa);
	return DWU_GOING;
}

/*
 * A frame record that does not end its frame leaves the caller's SP unknown.
 * But the caller's FP points at its own record, and its rule says how far that
 * is from its SP. Returns whether a rule with these offsets can be applied.
 */
bool dwu_recover_sp(struct dwu_walk *w, struct dwu_frame *frame,
		    unsigned int cfa_reg, long cfa_offset, long ra_offset,
		    long fp_offset)
{
	unsigned long sp = frame->fp + w->abi->record - fp_offset - cfa_offset;

	if (cfa_reg == w->abi->fp)
		return true;
	if (cfa_reg != w->abi->sp || !fp_offset ||
	    ra_offset != fp_offset + sizeof(long) ||
	    sp - frame->sp >= MAX_FRAME_SIZE)
		return false;
	frame->sp = sp;
	return true;
}
