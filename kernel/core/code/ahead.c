// SPDX-License-Identifier: GPL-2.0
/*
 * The first method: read on from the PC to a return, where SP, the return
 * address and the saved registers are the caller's. Every path through a
 * function must agree on those, so any will do, whether or not it would run.
 *
 * The danger is to leave the function unawares, after a call that does not
 * return. So each path has a measure of doubt, and the least doubtful go first.
 */
#include "core/code/ahead.h"

#include "core/bounds.h"
#include "core/code/exit.h"
#include "core/code/runtimes.h"

/* A branch this long leads to a cold part, where calls often do not return. */
#define FAR_BRANCH (32 << 10)
#define SHORT_BRANCH 256
#define POST_CALL_NOP_SIZE 8
#define BRANCHES_PER_QUESTION 2
/* How much more is read to find a better exit than an odd one. */
#define SECOND_OPINION 256
/* To make a rule takes as long as to read this many instructions. */
#define EXIT_WORK 2

/* Finds the exit of a return to @reg, or else to where a call leaves it. */
static bool find_exit(struct dwu_code_reader *r, u8 reg, struct dwu_exit *exit)
{
	const struct dwu_abi *abi = r->abi;
	struct dwu_path *path = &r->now;

	exit->sp = r->regs[abi->sp];
	if (reg != DWU_NO_REG || abi->link != DWU_NO_REG)
		return dwu_path_get(r, reg == DWU_NO_REG ? abi->link : reg,
				    &exit->ra);

	/* See exit.c's is_frameless(). A JIT may close its frame, and jump on to code with none. */
	if (!dwu_above_calls(path, exit->sp) && path->reopened &&
	    !(r->options.generated && exit->sp.offset > 0))
		return false;
	exit->ra = exit->sp;
	return dwu_value_load(r, &exit->ra) &&
	       dwu_value_add(r, &exit->sp, abi->word_size);
}

/* An indirect jump straight after an epilogue is a return or a tail call. */
static bool find_jump_exit(struct dwu_code_reader *r,
			   const struct dwu_insn *insn, struct dwu_exit *exit)
{
	const struct dwu_abi *abi = r->abi;
	union dwu_value sp = r->regs[abi->sp], fp;
	s64 frame = dwu_above_calls(&r->now, sp), bytes;

	if (!r->now.closing)
		return false;
	if (abi->link != DWU_NO_REG)
		return find_exit(r, DWU_NO_REG, exit);

	/* Was the target popped from a frame record? */
	if (find_exit(r, insn->base, exit) && insn->base != DWU_NO_REG &&
	    dwu_path_get(r, abi->fp, &fp) && fp.form & DWU_VALUE_AT &&
	    dwu_is_slot(exit->ra, fp, &bytes) && bytes == abi->word_size)
		return true;
	/* A stub that is entered after an epilogue may pop its return address. */
	if (r->options.generated && r->now.has_called &&
	    !dwu_value_is_reg(r->now.call_sp, abi->sp))
		return false;
	/* To pop a call's arguments leaves SP aligned, as no epilogue does. */
	return frame % DWU_CALL_ALIGN &&
	       (sp.root == abi->sp || sp.root == abi->fp || sp.form) &&
	       find_exit(r, DWU_NO_REG, exit);
}

/* Gets the word that is @words from @base. */
static bool load_slot(const struct dwu_code_reader *r, union dwu_value base,
		      int words, union dwu_value *value)
{
	*value = base;
	return dwu_value_add(r, value, words * r->abi->word_size) &&
	       dwu_value_load(r, value);
}

/* If the rule at the path's PC is known already, returns by that rule. */
static bool find_known_exit(struct dwu_code_reader *r, bool exact,
			    struct dwu_exit *exit)
{
	const struct dwu_abi *abi = r->abi;
	struct dwu_code_rule rule;
	unsigned long sp_insn = 0;
	union dwu_value *cfa = &exit->sp, value;

	if (!r->options.known_rule || r->now.doubt >= DWU_PADDED)
		return false;
	r->budget--;
	if (!r->options.known_rule(r->text.ctx, r->now.pc, exact, &rule,
				   &sp_insn) ||
	    rule.flags & ~DWU_CODE_CFA_SAVED ||
	    !dwu_path_get(r, rule.cfa_reg, cfa) ||
	    /* Once FP is restored, the record that it points to is the caller's. */
	    (dwu_is_record_rule(&rule) && cfa->form) ||
	    (rule.flags && !load_slot(r, *cfa, rule.slot, cfa)) ||
	    !dwu_value_add(r, cfa, rule.cfa_offset) ||
	    !load_slot(r, *cfa, rule.ra, &exit->ra))
		return false;

	for (u32 left = abi->callee_saved; left; left &= left - 1) {
		unsigned int reg = __builtin_ctz(left);
		struct dwu_column column = dwu_code_column(abi, &rule, reg);

		value = *cfa;
		if (column.how != DWU_SAME)
			dwu_path_set(
				r, reg,
				column.how == DWU_AT_OFFSET &&
					load_slot(r, *cfa,
						  column.value / abi->word_size,
						  &value),
				value);
	}
	if (sp_insn && !r->now.sp_insn_size)
		r->now.sp_insn = sp_insn;
	exit->is_known = true;
	return true;
}

/* As if the function returned now, and its caller's SP were saved at @slot. */
static bool find_interpreter_exit(struct dwu_code_reader *r, int slot,
				  struct dwu_exit *exit)
{
	const struct dwu_abi *abi = r->abi;
	union dwu_value *fp = &r->regs[abi->fp];

	if (!dwu_path_get(r, abi->fp, &exit->ra))
		return false;
	exit->sp = *fp;
	/* An interpreter keeps no register for its caller. */
	r->now.known &= ~dwu_code_saved_regs(abi);
	return dwu_value_add(r, &exit->sp, slot) &&
	       dwu_value_load(r, &exit->sp) && dwu_value_add(r, &exit->sp, 0) &&
	       dwu_value_add(r, &exit->ra, abi->record + abi->word_size) &&
	       dwu_value_load(r, &exit->ra) &&
	       dwu_value_add(r, fp, abi->record) && dwu_value_load(r, fp);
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
static bool may_leave(const struct dwu_code_reader *r,
		      const struct dwu_insn *jump)
{
	return is_far(jump) &&
	       (r->options.generated || (r->now.has_called && !r->now.closing));
}

/* Does an epilogue begin at @pc, or a return? */
static bool is_way_out(struct dwu_code_reader *r, unsigned long pc)
{
	u8 sp = r->abi->sp;
	struct dwu_insn insn;

	return r->abi->decode(&r->text, pc, &insn) &&
	       (insn.op == DWU_OP_RETURN ||
		(insn.moved == sp && insn.adjust > 0) ||
		(insn.op == DWU_OP_ADD && insn.regs[0] == sp &&
		 insn.offset > 0));
}

/*
 * A short branch forward skips code, and so most often leads to a return sooner.
 * But in a JIT's stub, it leads to a slow path that may leave in an odd way. In a
 * long leaf, such as an unrolled kernel, the longer the branch the better.
 */
static bool is_shortcut(const struct dwu_code_reader *r,
			const struct dwu_insn *insn)
{
	if (insn->offset <= 0 || r->now.closing)
		return false;
	if (r->first_budget - r->budget >= DWU_JIT_AHEAD_INSNS &&
	    !r->now.has_called)
		return true;
	return insn->offset < SHORT_BRANCH &&
	       (!r->options.generated || r->now.has_called);
}

static void branch(struct dwu_code_reader *r, const struct dwu_insn *insn)
{
	struct dwu_path *path = &r->now;
	unsigned long next = path->pc + insn->size;
	unsigned long other = path->pc + insn->offset;

	if (is_shortcut(r, insn) && !is_way_out(r, next))
		swap(next, other);
	dwu_paths_fork(r, other,
		       max_t(u8, path->doubt,
			     is_far(insn) ? DWU_COLD : DWU_SURE));
	path->pc = next;
}

/*
 * A path that has not called, but has lowered SP and saved the link register,
 * began ahead of a prologue. That tells as much as a return does.
 */
static bool find_entry_exit(struct dwu_code_reader *r, struct dwu_exit *exit)
{
	const struct dwu_abi *abi = r->abi;
	const struct dwu_write *stores = r->stores;
	unsigned int i = r->now.last_store;

	/* Where SP is lowered a word at a time, some may have been pushed. */
	if (abi->link == DWU_NO_REG || abi->word_size < 8 || r->now.has_called)
		return false;
	while (i && !dwu_value_is_reg(stores[i - 1].value, abi->link))
		i = r->older[i - 1];
	if (!i || stores[i - 1].addr.root != abi->sp ||
	    stores[i - 1].addr.form || stores[i - 1].addr.offset >= 0)
		return false;

	dwu_paths_reset_regs(r);
	exit->ra = r->regs[abi->link];
	exit->sp = r->regs[abi->sp];
	return true;
}

/* Notes a sign that the code has no frame, and a return address @size above SP. */
static void note_stub(struct dwu_code_reader *r, int size)
{
	dwu_leaf_rule(r->abi, size, &r->stub);
	r->stub.method = DWU_BY_STUB;
}

/* This indirect jump may be a tail call, with the return address on top. */
static void note_jump(struct dwu_code_reader *r)
{
	union dwu_value sp = r->regs[r->abi->sp], top = sp, fp;

	if (r->stub.method || r->now.doubt >= DWU_PADDED ||
	    !dwu_above_calls(&r->now, sp) ||
	    !dwu_path_get(r, r->abi->fp, &fp) ||
	    !dwu_value_is_reg(fp, r->abi->fp) || !dwu_value_load(r, &top))
		return;
	if (top.root == r->abi->sp && top.form == DWU_VALUE_AT &&
	    top.offset >= 0) {
		note_stub(r, top.offset);
		/* To move it there is proof enough. */
		if (top.offset != sp.offset)
			r->stub.method = DWU_BY_GUESSED_RETURN;
	} else if (r->now.has_called) {
		return;
	} else if (top.root < DWU_NR_REGS && dwu_value_is_reg(top, top.root)) {
		/* It was popped before the PC, to make room for arguments. */
		note_stub(r, -r->abi->word_size);
		r->stub.method = DWU_BY_GUESSED_RETURN;
		r->stub.ra = top.root;
		r->stub.flags = DWU_CODE_RA_IN_REG | DWU_CODE_SP_BOUND;
	} else if (r->options.generated) {
		/* An adapter has copied it by a way that we do not follow. */
		note_stub(r, 0);
	}
}

static bool may_exit_early(const struct dwu_code_reader *r)
{
	return r->options.generated && !r->early_exit.method &&
	       !r->now.has_called;
}

static void note_early_exit(struct dwu_code_reader *r,
			    const struct dwu_exit *exit)
{
	r->budget -= EXIT_WORK;
	if (dwu_exit_to_rule(r, exit, &r->early_exit))
		r->early_exit.method = DWU_BY_GUESSED_RETURN;
}

/* A jump through @reg may be a return, to an address that has been popped. */
static void note_jump_back(struct dwu_code_reader *r, u8 reg)
{
	struct dwu_exit exit;

	if (reg != DWU_NO_REG && may_exit_early(r) && find_exit(r, reg, &exit))
		note_early_exit(r, &exit);
}

/* A path that has pointed FP into the stack has made a record, and could leave by it. */
static void note_new_record(struct dwu_code_reader *r)
{
	union dwu_value *fp = &r->regs[r->abi->fp], record;
	int word = r->abi->word_size;
	struct dwu_exit exit;
	s64 bytes;

	if (!may_exit_early(r) || !dwu_path_get(r, r->abi->fp, &record) ||
	    record.root != r->abi->sp || record.form)
		return;
	exit.sp = record;
	if (load_slot(r, record, 0, fp) && load_slot(r, record, 1, &exit.ra) &&
	    dwu_value_add(r, &exit.sp, 2 * word)) {
		/* An interpreter moves its return address, to make room for locals. */
		if (!dwu_is_slot(exit.ra, exit.sp, &bytes) || bytes != -word)
			exit.sp = (union dwu_value){ .root = DWU_ROOT_OPAQUE };
		note_early_exit(r, &exit);
	}
	*fp = record;
}

/* Code that starts by pushing FP is probably a function's entry. */
static void note_prologue(struct dwu_code_reader *r)
{
	union dwu_value top = { .root = r->abi->sp,
				.offset = -r->abi->word_size };

	if (r->stub.method != DWU_BY_GUESSED_RETURN && r->nr_stores &&
	    r->stores[0].addr.bits == top.bits &&
	    dwu_value_is_reg(r->stores[0].value, r->abi->fp))
		note_stub(r, 0);
}

/* Returns true at an exit, and false where the path ends or is put aside. */
static bool follow(struct dwu_code_reader *r, struct dwu_exit *exit)
{
	struct dwu_path *path = &r->now;
	struct dwu_insn insn;
	int slot;

	while (dwu_paths_run(r, 0, &insn)) {
		union dwu_value sp = r->regs[r->abi->sp];

		if (sp.root == r->abi->sp && !sp.form &&
		    path->doubt < DWU_PADDED)
			r->highest_sp = max(r->highest_sp, sp.offset);
		note_new_record(r);
		r->may_return |= insn.op >= DWU_OP_RETURN &&
				 insn.op < DWU_OP_STOP;
		switch (insn.op) {
		case DWU_OP_PADDING:
			/* HotSpot has a nop after each call, to hold data. */
			if (r->options.generated &&
			    insn.size == POST_CALL_NOP_SIZE)
				break;
			path->reopened = true;
			if (path->doubt >= DWU_PADDED)
				break;
			dwu_paths_fork(r, path->pc, DWU_PADDED);
			return false;
		case DWU_OP_CALL:
			if (find_entry_exit(r, exit))
				return true;
			path->pc += insn.size;
			if (find_known_exit(r, false, exit))
				return true;
			dwu_paths_note_call(r);
			break;
		case DWU_OP_BRANCH:
			if (!dwu_paths_first_visit(r, path->pc))
				return false;
			branch(r, &insn);
			if (!(++r->nr_branches % BRANCHES_PER_QUESTION) &&
			    find_known_exit(r, true, exit))
				return true;
			break;
		case DWU_OP_JUMP:
			if (!dwu_paths_first_visit(r, path->pc))
				return false;
			path->pc += insn.offset;
			if (!may_leave(r, &insn) || !path->has_called)
				if (find_known_exit(r, true, exit))
					return true;
			if (path->doubt >= DWU_PADDED || !may_leave(r, &insn))
				break;
			dwu_paths_fork(r, path->pc, DWU_PADDED);
			return false;
		case DWU_OP_RETURN:
			return find_exit(r, insn.base, exit) &&
			       dwu_value_add(r, &exit->sp, insn.offset);
		case DWU_OP_TAIL_CALL:
			return find_exit(r, DWU_NO_REG, exit);
		case DWU_OP_INDIRECT:
		case DWU_OP_SWITCH:
			slot = dwu_interpreter_sp_slot(r->abi, &r->text,
						       path->pc);
			if (slot)
				return find_interpreter_exit(r, slot, exit);
			if (insn.op == DWU_OP_INDIRECT &&
			    find_jump_exit(r, &insn, exit))
				return true;
			if (insn.op == DWU_OP_INDIRECT) {
				note_jump(r);
				note_jump_back(r, insn.base);
			}
			/* What follows is one of its targets, or a JIT's next stub. */
			if ((!r->options.generated ||
			     insn.op == DWU_OP_SWITCH) &&
			    dwu_paths_first_visit(r, path->pc))
				dwu_paths_fork(r, path->pc + insn.size,
					       DWU_GUESSED);
			return false;
		default:
			r->traps = true;
			return false;
		}
	}
	note_new_record(r);
	r->may_return = true;
	return false;
}

/**
 * dwu_read_ahead() - find a frame's rule by reading on to a return
 * @r: the reader, with its options and its budget
 * @pc: the frame's PC
 * @exact: @pc is not a return address
 * @limit: the most that is taken from the budget, which has at least so much
 * @rule: the result, by %DWU_BY_RETURN, %DWU_BY_GUESSED_RETURN or %DWU_BY_NOTHING
 */
void dwu_read_ahead(struct dwu_code_reader *r, unsigned long pc, bool exact,
		    int limit, struct dwu_code_rule *rule)
{
	int kept = r->budget - limit;
	struct dwu_code_rule found;
	struct dwu_exit exit;

	*rule = (struct dwu_code_rule){};
	r->budget -= kept;
	dwu_paths_begin(r, pc);
	r->sp_insn = pc;
	r->stub.method = DWU_BY_NOTHING;
	r->early_exit.method = DWU_BY_NOTHING;
	r->may_return = false;
	r->traps = false;
	r->highest_sp = 0;
	r->nr_branches = 0;
	r->first_budget = limit;
	if (!exact) {
		dwu_paths_note_call(r);
		if (r->abi->link != DWU_NO_REG)
			r->now.known &= ~BIT_ULL(r->abi->link);
	}
	do {
		bool odd;

		exit.is_known = false;
		if (!follow(r, &exit))
			continue;
		if (!dwu_exit_to_rule(r, &exit, &found))
			continue;
		odd = dwu_exit_is_odd(r, &exit, &found);
		if (odd && rule->method)
			continue;
		*rule = found;
		rule->method = odd ? DWU_BY_GUESSED_RETURN : DWU_BY_RETURN;
		r->sp_insn = r->now.sp_insn;
		if (!odd)
			break;
		r->stop_at = max(r->budget - SECOND_OPINION, r->stop_at);
	} while (dwu_paths_resume(r, rule->method ? DWU_COLD : DWU_GUESSED));

	if (exact)
		note_prologue(r);
	r->ran_out = r->budget <= 0;
	r->is_long = r->ran_out || limit - r->budget >= DWU_JIT_AHEAD_INSNS;
	r->budget += kept;
}
