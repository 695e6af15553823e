// SPDX-License-Identifier: GPL-2.0
#include "core/code/exit.h"

static void describe_saves(const struct dwu_code_reader *r, union dwu_value cfa,
			   struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = r->abi;
	union dwu_value value = {};
	s8 *saved = rule->saved;
	s64 bytes;

	if (!dwu_path_get(r, abi->fp, &value))
		rule->fp = DWU_CODE_FP_LOST;
	else if (dwu_value_is_reg(value, abi->fp))
		rule->fp = 0;
	else if (!dwu_is_slot(value, cfa, &bytes) || bytes >= 0 ||
		 !dwu_to_words(abi, bytes, &rule->fp))
		rule->fp = DWU_CODE_FP_LOST;

	for (u32 left = dwu_code_saved_regs(abi); left; left &= left - 1) {
		unsigned int reg = __builtin_ctz(left);
		bool known = dwu_path_get(r, reg, &value);

		if (known && dwu_value_is_reg(value, reg))
			*saved++ = 0;
		else if (known && dwu_is_slot(value, cfa, &bytes))
			*saved++ = dwu_to_saved(abi, rule, bytes);
		else
			*saved++ = DWU_CODE_LOST;
	}
}

/*
 * An interpreter, or a function that pops a varying number of arguments, leaves
 * an SP that is no fixed distance from its return address.
 */
static union dwu_value describe_sp(const struct dwu_code_reader *r,
				   const struct dwu_exit *exit,
				   struct dwu_code_rule *rule)
{
	union dwu_value cfa = exit->ra, sp = exit->sp;
	s16 slot;

	if (!(cfa.form & DWU_VALUE_AT) || dwu_same_base(cfa, sp))
		return sp;

	cfa.form &= ~DWU_VALUE_AT;
	cfa.offset = (u32)cfa.offset + r->abi->word_size;
	if (!cfa.form && sp.form && sp.root == cfa.root && !sp.offset &&
	    dwu_to_words(r->abi, sp.slot * r->abi->word_size - (s64)cfa.offset,
			 &slot)) {
		rule->flags = DWU_CODE_SP_SAVED;
		rule->slot = slot;
	} else if (!cfa.form && sp.root < DWU_NR_REGS &&
		   dwu_value_is_reg(sp, sp.root) && r->options.generated) {
		rule->flags = DWU_CODE_SP_BOUND | DWU_CODE_SP_IN_REG;
		rule->slot = sp.root;
	} else if (cfa.root != r->abi->fp || !r->abi->record_ends_frame) {
		rule->flags = DWU_CODE_SP_BOUND;
	}
	return cfa;
}

/*
 * A stub that returns with FP pointing into the stack has built a frame for its
 * caller, as V8's baseline code has it do. Until then, the caller's SP is just
 * above where the record will be.
 */
static bool builds_frame(const struct dwu_code_reader *r, union dwu_value *cfa)
{
	const struct dwu_abi *abi = r->abi;

	return abi->link == DWU_NO_REG && !r->now.has_called &&
	       dwu_path_get(r, abi->fp, cfa) && cfa->root == abi->sp &&
	       !cfa->form && dwu_same_base(*cfa, r->regs[abi->sp]) &&
	       cfa->offset >= r->regs[abi->sp].offset &&
	       dwu_value_add(r, cfa, abi->word_size);
}

/* Returns false if no rule can say how to get to @exit. */
bool dwu_exit_to_rule(const struct dwu_code_reader *r,
		      const struct dwu_exit *exit, struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = r->abi;
	union dwu_value cfa;
	s64 bytes;

	*rule = (struct dwu_code_rule){};
	if (!builds_frame(r, &cfa))
		cfa = describe_sp(r, exit, rule);
	else
		rule->flags = DWU_CODE_BUILDS_FRAME;
	/* With its return address in a register, code may drop any number of words. */
	if (cfa.root >= DWU_ROOT_OPAQUE && r->options.generated &&
	    !r->now.has_called && dwu_value_is_reg(exit->ra, exit->ra.root)) {
		cfa = (union dwu_value){ .root = abi->sp };
		rule->flags = DWU_CODE_SP_BOUND;
	}
	if (cfa.root >= DWU_NR_REGS)
		return false;
	/* Only a frame record makes up for an SP that is not known. */
	if (rule->flags && (cfa.root != abi->fp && cfa.root != abi->sp))
		return false;
	rule->cfa_reg = cfa.root;
	rule->cfa_offset = cfa.offset;
	if (cfa.form) {
		rule->flags |= DWU_CODE_CFA_SAVED;
		rule->slot = cfa.slot;
	}

	if (dwu_is_slot(exit->ra, cfa, &bytes)) {
		/* A JIT's subroutine may keep it in a local of its caller's. */
		if ((bytes >= 0 && !(r->options.generated && !cfa.offset)) ||
		    !dwu_to_words(abi, bytes, &rule->ra))
			return false;
	} else if (exit->ra.root < DWU_NR_REGS &&
		   (abi->link != DWU_NO_REG || !r->now.has_called) &&
		   dwu_value_is_reg(exit->ra, exit->ra.root)) {
		rule->flags |= DWU_CODE_RA_IN_REG;
		rule->ra = exit->ra.root;
		bytes = 0;
	} else {
		return false;
	}
	describe_saves(r, cfa, rule);
	if (rule->flags & DWU_CODE_BUILDS_FRAME)
		rule->fp = 0;
	if (cfa.root != abi->sp || cfa.form || cfa.offset + bytes >= 0)
		return true;

	/* The CFA is below SP. Only a return address in a register is there yet. */
	if (abi->link != DWU_NO_REG || rule->flags != DWU_CODE_RA_IN_REG ||
	    rule->fp)
		return false;
	rule->cfa_offset = 0;
	rule->flags |= DWU_CODE_SP_BOUND;
	return true;
}

/*
 * A path that has run into the next function seems to have made its call with
 * no frame at all. Only assembly, and a compiler that knows the callee, really
 * do that.
 */
static bool is_frameless(const struct dwu_code_reader *r,
			 const struct dwu_exit *exit)
{
	return r->abi->link == DWU_NO_REG &&
	       dwu_above_calls(&r->now, exit->sp) == r->abi->word_size;
}

/*
 * GCC realigns a frame with its CFA in a scratch register, and then in a slot.
 * FP is saved at no fixed distance from that CFA, so the rule has to lose it.
 */
static bool is_realigned(const struct dwu_abi *abi,
			 const struct dwu_code_rule *rule)
{
	if (rule->cfa_reg == abi->fp)
		return rule->flags & DWU_CODE_CFA_SAVED;
	return rule->cfa_reg != abi->sp && !rule->flags;
}

/* Does the exit break a habit of compilers? Runtimes and assembly may well. */
bool dwu_exit_is_odd(const struct dwu_code_reader *r,
		     const struct dwu_exit *exit,
		     const struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = r->abi;

	if (is_frameless(r, exit) || r->now.doubt >= DWU_PADDED ||
	    (rule->fp == DWU_CODE_FP_LOST && !is_realigned(abi, rule) &&
	     !exit->is_known))
		return true;
	/* A runtime that loads SP from a structure of its own may be changing stacks. */
	if (r->options.generated && rule->flags & DWU_CODE_CFA_SAVED &&
	    dwu_code_needs_regs(abi, rule))
		return true;
	if (rule->flags & (DWU_CODE_SP_SAVED | DWU_CODE_SP_BOUND) ||
	    exit->is_known)
		return false;
	if (abi->link == DWU_NO_REG && rule->cfa_reg == abi->sp &&
	    (rule->flags & DWU_CODE_RA_IN_REG || rule->ra < -16))
		return r->now.has_called;
	/* One function changed a register, and another did not restore it. */
	return !r->options.generated && r->now.has_called &&
	       ~r->now.known & abi->callee_saved;
}
