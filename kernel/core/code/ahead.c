// SPDX-License-Identifier: GPL-2.0
/*
 * The first method: read on from the PC to a return, where SP, the return
 * address and the saved registers are the caller's. Every path through a
 * function must agree on those, so any will do, whether or not it would run.
 *
 * The danger is to leave the function unawares, after a call that does not
 * return. So each path has a measure of doubt, and the least doubtful go first.
 */
#include "core/code/methods.h"
#include "core/code/runtimes.h"

/* A branch this long leads to a cold part, where calls often do not return. */
#define FAR_BRANCH (32 << 10)
#define SHORT_BRANCH 256
/* How much more is read to find a better exit than an odd one. */
#define SECOND_OPINION 256

enum doubt {
	SURE,
	COLD, /* it took a far branch */
	PADDED, /* it passed a call that padding follows, or may_leave() says so */
	GUESSED, /* it went on at the instruction after an indirect jump */
};

/* The caller's registers, where the path leaves the function. */
struct exit {
	union dwu_value ra;
	union dwu_value sp;
};

/* Is @value the word at some distance from @cfa? */
static bool is_slot(union dwu_value value, union dwu_value cfa, s64 *bytes)
{
	*bytes = (s64)value.offset - cfa.offset;
	return value.form & DWU_VALUE_AT && dwu_same_base(value, cfa);
}

static void describe_saves(const struct dwu_paths *s, union dwu_value cfa,
			   struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = s->abi;
	union dwu_value value = {};
	s8 *saved = rule->saved;
	s64 bytes;

	if (!dwu_path_get(s, abi->fp, &value))
		rule->fp = DWU_CODE_FP_LOST;
	else if (dwu_value_is_reg(value, abi->fp))
		rule->fp = 0;
	else if (!is_slot(value, cfa, &bytes) || bytes >= 0 ||
		 !dwu_to_words(abi, bytes, &rule->fp))
		rule->fp = DWU_CODE_FP_LOST;

	for (u32 left = dwu_code_saved_regs(abi); left; left &= left - 1) {
		unsigned int reg = __builtin_ctz(left);
		bool known = dwu_path_get(s, reg, &value);

		if (known && dwu_value_is_reg(value, reg))
			*saved++ = 0;
		else if (known && is_slot(value, cfa, &bytes))
			*saved++ = dwu_to_saved(abi, rule, bytes);
		else
			*saved++ = DWU_CODE_LOST;
	}
}

/*
 * An interpreter, or a function that pops a varying number of arguments, leaves
 * an SP that is no fixed distance from its return address.
 */
static union dwu_value describe_sp(const struct dwu_paths *s,
				   const struct exit *exit,
				   struct dwu_code_rule *rule)
{
	union dwu_value cfa = exit->ra, sp = exit->sp;
	s16 slot;

	if (!(cfa.form & DWU_VALUE_AT) || dwu_same_base(cfa, sp))
		return sp;

	cfa.form &= ~DWU_VALUE_AT;
	cfa.offset = (u32)cfa.offset + s->abi->word_size;
	if (!cfa.form && sp.form && sp.root == cfa.root && !sp.offset &&
	    dwu_to_words(s->abi, sp.slot * s->abi->word_size - (s64)cfa.offset,
			 &slot)) {
		rule->flags = DWU_CODE_SP_SAVED;
		rule->slot = slot;
	} else {
		rule->flags = DWU_CODE_SP_BOUND;
	}
	return cfa;
}

static bool describe(const struct dwu_paths *s, const struct exit *exit,
		     struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = s->abi;
	union dwu_value cfa;
	s64 bytes;

	*rule = (struct dwu_code_rule){};
	cfa = describe_sp(s, exit, rule);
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

	if (is_slot(exit->ra, cfa, &bytes)) {
		if (bytes >= 0 || !dwu_to_words(abi, bytes, &rule->ra))
			return false;
	} else if (exit->ra.root < DWU_NR_REGS &&
		   (abi->link != DWU_NO_REG || !s->now.has_called) &&
		   dwu_value_is_reg(exit->ra, exit->ra.root)) {
		rule->flags |= DWU_CODE_RA_IN_REG;
		rule->ra = exit->ra.root;
		bytes = 0;
	} else {
		return false;
	}
	/* What lies below SP has yet to be written. */
	if (cfa.root == abi->sp && !cfa.form && cfa.offset + bytes < 0)
		return false;

	describe_saves(s, cfa, rule);
	return true;
}

/* Returns how far @sp is above the SP of the path's calls, or -1. */
static s64 above_calls(const struct dwu_path *path, union dwu_value sp)
{
	if (!path->has_called || !dwu_same_base(sp, path->call_sp))
		return -1;
	return max_t(s64, (s64)sp.offset - path->call_sp.offset, 0);
}

/*
 * A path that has run into the next function seems to have made its call with
 * no frame at all. Only assembly, and a compiler that knows the callee, really
 * do that.
 */
static bool is_frameless(const struct dwu_paths *s, const struct exit *exit)
{
	return s->abi->link == DWU_NO_REG &&
	       above_calls(&s->now, exit->sp) == s->abi->word_size;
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
static bool is_odd(const struct dwu_paths *s, const struct exit *exit,
		   const struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = s->abi;

	if (is_frameless(s, exit) || s->now.doubt >= PADDED ||
	    (rule->fp == DWU_CODE_FP_LOST && !is_realigned(abi, rule)))
		return true;
	if (rule->flags & (DWU_CODE_SP_SAVED | DWU_CODE_SP_BOUND))
		return false;
	if (abi->link == DWU_NO_REG && rule->cfa_reg == abi->sp &&
	    (rule->flags & DWU_CODE_RA_IN_REG || rule->ra < -16))
		return s->now.has_called;
	/* One function changed a register, and another did not restore it. */
	return s->thorough && s->now.has_called &&
	       ~s->now.known & abi->callee_saved;
}

/* Finds the exit of a return to @reg, or else to where a call leaves it. */
static bool find_exit(struct dwu_paths *s, u8 reg, struct exit *exit)
{
	const struct dwu_abi *abi = s->abi;
	struct dwu_path *path = &s->now;

	exit->sp = s->regs[abi->sp];
	if (reg != DWU_NO_REG || abi->link != DWU_NO_REG)
		return dwu_path_get(s, reg == DWU_NO_REG ? abi->link : reg,
				    &exit->ra);

	if (!above_calls(path, exit->sp) && path->reopened)
		return false; /* see is_frameless() */
	exit->ra = exit->sp;
	return dwu_value_load(s, &exit->ra) &&
	       dwu_value_add(s, &exit->sp, abi->word_size);
}

/* An indirect jump straight after an epilogue is a return or a tail call. */
static bool find_jump_exit(struct dwu_paths *s, const struct dwu_insn *insn,
			   struct exit *exit)
{
	const struct dwu_abi *abi = s->abi;
	union dwu_value sp = s->regs[abi->sp], fp;
	s64 frame = above_calls(&s->now, sp), bytes;

	if (!s->now.closing)
		return false;
	if (abi->link != DWU_NO_REG)
		return find_exit(s, DWU_NO_REG, exit);

	/* Was the target popped from a frame record? */
	if (find_exit(s, insn->base, exit) && insn->base != DWU_NO_REG &&
	    dwu_path_get(s, abi->fp, &fp) && fp.form & DWU_VALUE_AT &&
	    is_slot(exit->ra, fp, &bytes) && bytes == abi->word_size)
		return true;
	/* A stub that is entered after an epilogue may pop its return address. */
	if (!s->thorough && s->now.has_called &&
	    !dwu_value_is_reg(s->now.call_sp, abi->sp))
		return false;
	/* To pop a call's arguments leaves SP aligned, as no epilogue does. */
	return frame % DWU_CALL_ALIGN &&
	       (sp.root == abi->sp || sp.root == abi->fp || sp.form) &&
	       find_exit(s, DWU_NO_REG, exit);
}

/* As if the function returned now, and its caller's SP were saved at @slot. */
static bool find_interpreter_exit(struct dwu_paths *s, int slot,
				  struct exit *exit)
{
	const struct dwu_abi *abi = s->abi;
	union dwu_value *fp = &s->regs[abi->fp];

	if (!dwu_path_get(s, abi->fp, &exit->ra))
		return false;
	exit->sp = *fp;
	/* An interpreter keeps no register for its caller. */
	s->now.known &= ~dwu_code_saved_regs(abi);
	return dwu_value_add(s, &exit->sp, slot) &&
	       dwu_value_load(s, &exit->sp) && dwu_value_add(s, &exit->sp, 0) &&
	       dwu_value_add(s, &exit->ra, abi->record + abi->word_size) &&
	       dwu_value_load(s, &exit->ra) &&
	       dwu_value_add(s, fp, abi->record) && dwu_value_load(s, fp);
}

static bool is_far(const struct dwu_insn *insn)
{
	return insn->offset > FAR_BRANCH || insn->offset < -FAR_BRANCH;
}

/*
 * In a JIT a far jump goes to a stub, which returns in a way of its own. In a
 * file, the cold parts of all functions lie together, so a far jump after a
 * call may be another function's way back.
 */
static bool may_leave(const struct dwu_paths *s, const struct dwu_insn *jump)
{
	return is_far(jump) &&
	       (!s->thorough || (s->now.has_called && !s->now.closing));
}

/* A branch forward skips code, and so most often leads to a return sooner. */
static void branch(struct dwu_paths *s, const struct dwu_insn *insn)
{
	struct dwu_path *path = &s->now;
	unsigned long next = path->pc + insn->size;
	unsigned long other = path->pc + insn->offset;

	if (insn->offset > 0 && insn->offset < SHORT_BRANCH && !path->closing)
		swap(next, other);
	dwu_paths_fork(s, other,
		       max_t(u8, path->doubt, is_far(insn) ? COLD : SURE));
	path->pc = next;
}

/*
 * A path that has not called, but has lowered SP and saved the link register,
 * began ahead of a prologue. That tells as much as a return does.
 */
static bool find_entry_exit(struct dwu_paths *s, struct exit *exit)
{
	const struct dwu_abi *abi = s->abi;
	const struct dwu_store *stores = s->stores;
	unsigned int i = s->now.last_store;

	/* Where SP is lowered a word at a time, some may have been pushed. */
	if (abi->link == DWU_NO_REG || abi->word_size < 8 || s->now.has_called)
		return false;
	while (i && !dwu_value_is_reg(stores[i - 1].value, abi->link))
		i = s->older[i - 1];
	if (!i || stores[i - 1].addr.root != abi->sp ||
	    stores[i - 1].addr.form || stores[i - 1].addr.offset >= 0)
		return false;

	dwu_paths_reset_regs(s);
	exit->ra = s->regs[abi->link];
	exit->sp = s->regs[abi->sp];
	return true;
}

/* If nothing better turns up, a walk may take this jump for a tail call. */
static void note_jump(struct dwu_paths *s)
{
	union dwu_value sp = s->regs[s->abi->sp], fp;

	if (s->jump_sp >= 0 || s->now.doubt >= PADDED ||
	    !above_calls(&s->now, sp) || !dwu_path_get(s, s->abi->fp, &fp) ||
	    !dwu_value_is_reg(fp, s->abi->fp))
		return;
	if (sp.root == s->abi->sp && !sp.form)
		s->jump_sp = sp.offset;
	/* An adapter makes room for arguments, and copies its return address. */
	if (s->jump_sp < 0 && !s->now.has_called && !s->thorough)
		s->jump_sp = 0;
}

/* So may it a path that begins by saving FP, as a prologue does. */
static void note_prologue(struct dwu_paths *s)
{
	union dwu_value top = { .root = s->abi->sp,
				.offset = -s->abi->word_size };

	if (s->nr_stores && s->stores[0].addr.bits == top.bits &&
	    dwu_value_is_reg(s->stores[0].value, s->abi->fp))
		s->jump_sp = 0;
}

/* And one that pushes a copy of its return address, and overwrites the first. */
static void note_copy(struct dwu_paths *s, const struct exit *exit)
{
	if (s->jump_sp < 0 && s->wrote_above && s->now.doubt < PADDED &&
	    exit->ra.root == s->abi->sp && exit->ra.form == DWU_VALUE_AT &&
	    exit->ra.offset < 0)
		s->jump_sp = 0;
}

/* Returns true at an exit, and false where the path ends or is put aside. */
static bool follow(struct dwu_paths *s, struct exit *exit)
{
	struct dwu_path *path = &s->now;
	struct dwu_insn insn;
	int slot;

	while (dwu_paths_run(s, 0, &insn)) {
		switch (insn.op) {
		case DWU_OP_PADDING:
			path->reopened = true;
			if (path->doubt >= PADDED)
				break;
			dwu_paths_fork(s, path->pc, PADDED);
			return false;
		case DWU_OP_CALL:
			if (find_entry_exit(s, exit))
				return true;
			dwu_paths_note_call(s);
			path->pc += insn.size;
			break;
		case DWU_OP_BRANCH:
			if (!dwu_paths_first_visit(s, path->pc))
				return false;
			branch(s, &insn);
			break;
		case DWU_OP_JUMP:
			if (!dwu_paths_first_visit(s, path->pc))
				return false;
			path->pc += insn.offset;
			if (path->doubt >= PADDED || !may_leave(s, &insn))
				break;
			dwu_paths_fork(s, path->pc, PADDED);
			return false;
		case DWU_OP_RETURN:
			return find_exit(s, insn.base, exit) &&
			       dwu_value_add(s, &exit->sp, insn.offset);
		case DWU_OP_TAIL_CALL:
			return find_exit(s, DWU_NO_REG, exit);
		case DWU_OP_INDIRECT:
		case DWU_OP_SWITCH:
			slot = dwu_interpreter_sp_slot(s->abi, &s->text,
						       path->pc);
			if (slot)
				return find_interpreter_exit(s, slot, exit);
			if (insn.op == DWU_OP_INDIRECT &&
			    find_jump_exit(s, &insn, exit))
				return true;
			if (insn.op == DWU_OP_INDIRECT)
				note_jump(s);
			/* What follows is one of its targets, or a JIT's next stub. */
			if ((s->thorough || insn.op == DWU_OP_SWITCH) &&
			    dwu_paths_first_visit(s, path->pc))
				dwu_paths_fork(s, path->pc + insn.size,
					       GUESSED);
			return false;
		default:
			return false;
		}
	}
	return false;
}

bool dwu_read_ahead(struct dwu_paths *s, unsigned long pc, bool exact,
		    struct dwu_code_rule *rule)
{
	struct dwu_code_rule found;
	struct exit exit;
	int spare = 0;

	*rule = (struct dwu_code_rule){};
	dwu_paths_begin(s, pc);
	s->jump_sp = -1;
	if (!exact) {
		dwu_paths_note_call(s);
		if (s->abi->link != DWU_NO_REG)
			s->now.known &= ~BIT_ULL(s->abi->link);
	}
	do {
		if (!follow(s, &exit))
			continue;
		if (exact)
			note_copy(s, &exit);
		if (!describe(s, &exit, &found))
			continue;
		if (!is_odd(s, &exit, &found)) {
			*rule = found;
			rule->method = DWU_BY_RETURN;
			s->witness = s->now.witness;
			break;
		}
		if (!rule->method) {
			*rule = found;
			rule->method = DWU_BY_GUESSED_RETURN;
			s->witness = s->now.witness;
			spare = max(s->budget - SECOND_OPINION, 0);
			s->budget -= spare;
		}
	} while (dwu_paths_resume(s, rule->method ? COLD : GUESSED));
	s->budget += spare;
	if (exact)
		note_prologue(s);
	return rule->method;
}
