// SPDX-License-Identifier: GPL-2.0
#include "core/code/reader.h"

/**
 * dwu_read_rule() - find a frame's rule from its code
 * @r: the reader. Afterwards its budget says how much was left, and its text
 *	whether any code was missed.
 * @pc: the frame's PC
 * @exact: @pc is not a return address
 * @budget: the most instructions to decode, such as %DWU_MAX_FRAME_INSNS
 * @rule: the result. Its method is %DWU_BY_NOTHING if there is none.
 *
 * The result depends on nothing but the code. It is seldom wrong, but a walk
 * must still check the return address that it leads to.
 *
 * Return: whether there is a rule.
 */
bool dwu_read_rule(struct dwu_code_reader *r, unsigned long pc, bool exact,
		   int budget, struct dwu_code_rule *rule)
{
	struct dwu_code_rule other;
	bool uses_fp;

	r->text.size = 0;
	r->text.missed = false;
	r->budget = budget;
	dwu_read_ahead(r, pc, exact, dwu_ahead_share(r), rule);
	if (rule->method == DWU_BY_RETURN)
		return true;

	uses_fp = r->uses_fp;
	if (dwu_read_prologue(r, pc, exact, &other))
		*rule = other;
	else if (uses_fp && (!rule->method || rule->fp == DWU_CODE_FP_LOST))
		/* Code does not use a register that only its callers have set. */
		dwu_record_rule(r->abi, rule);
	return rule->method;
}

/* Returns a bit for each register on whose value @rule depends. */
static u32 inputs_of(const struct dwu_abi *abi,
		     const struct dwu_code_rule *rule)
{
	u32 inputs = BIT_ULL(rule->cfa_reg) | (rule->fp ? 0 : BIT_ULL(abi->fp));
	const s8 *saved = rule->saved;

	if (rule->flags & DWU_CODE_RA_IN_REG)
		inputs |= BIT_ULL(rule->ra);
	if (rule->flags & DWU_CODE_SP_IN_REG)
		inputs |= BIT_ULL(rule->slot);
	for (u32 left = dwu_code_saved_regs(abi); left; left &= left - 1)
		if (!*saved++)
			inputs |= left & -left;
	return inputs;
}

/*
 * @rule holds at the exact @pc. It also holds further on, for as long as the code
 * runs straight and leaves the rule's inputs alone. Returns the last instruction
 * for which that is so, reading no further than @limit and the budget.
 */
unsigned long dwu_rule_extent(struct dwu_code_reader *r, unsigned long pc,
			      unsigned long limit,
			      const struct dwu_code_rule *rule)
{
	u64 inputs = inputs_of(r->abi, rule);
	struct dwu_insn insn;

	for (; r->budget > 0 && r->abi->decode(&r->text, pc, &insn);
	     pc += insn.size, r->budget--) {
		u64 writes = insn.clobbers;

		if (insn.moved != DWU_NO_REG)
			writes |= BIT_ULL(insn.moved);
		for (int i = 0; i < 2 && insn.op != DWU_OP_STORE; i++)
			if (insn.regs[i] != DWU_NO_REG)
				writes |= BIT_ULL(insn.regs[i]);
		if (insn.op > DWU_OP_BRANCH || writes & inputs ||
		    limit - pc < insn.size)
			break;
	}
	return pc;
}

/* Does a call end at @ra? If so, @target is what it calls, or 0 if unknown. */
bool dwu_follows_call(struct dwu_code_reader *r, unsigned long ra,
		      unsigned long *target)
{
	const struct dwu_abi *abi = r->abi;
	struct dwu_text *text = &r->text;
	struct dwu_insn insn;

	if (ra & (abi->insn_align - 1))
		return false;
	/* One fresh look at the code serves all the sizes. */
	text->size = 0;
	dwu_text_seek(text, ra - sizeof(long), 1);
	for (const u8 *size = abi->call_sizes; *size; size++) {
		if (abi->decode(text, ra - *size, &insn) &&
		    insn.op == DWU_OP_CALL && insn.size + insn.delay == *size) {
			*target = insn.offset ? ra - *size + insn.offset : 0;
			return true;
		}
	}
	return false;
}

/*
 * The reverse: returns the first instruction from which the code runs straight on to
 * @pc, going back at most @distance.
 */
unsigned long dwu_rule_start(struct dwu_code_reader *r, unsigned long pc,
			     unsigned int distance,
			     const struct dwu_code_rule *rule)
{
	unsigned long start = pc - distance, last;
	/* An x86 decoder that starts within an instruction falls into step by here. */
	unsigned long in_step = start + DWU_TEXT_WINDOW;
	struct dwu_insn insn;

	while ((last = dwu_rule_extent(r, start, pc, rule)) != pc) {
		if (r->budget-- <= 0 ||
		    !r->abi->decode(&r->text, last, &insn) ||
		    pc - last <= insn.size)
			return pc;
		start = last + insn.size;
	}
	return max(start, in_step);
}
