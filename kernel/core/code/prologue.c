// SPDX-License-Identifier: GPL-2.0
/*
 * The second method, for code with no return in reach, such as a main loop:
 * search back for a prologue, and read on from there. It counts only if a path
 * really leads from it to the PC.
 */
#include "core/code/prologue.h"

#include "core/bounds.h"

/* So many bytes are searched for the price of one instruction. */
#define BYTES_PER_INSN 24
#define JIT_BYTES_PER_INSN 128
/* The budget is looked at after this many instructions' worth. */
#define SEARCH_STEP 16
#define FUNCTION_ALIGN 16
#define LONG_FUNCTION 128
#define CANDIDATE_COST 16
#define QUICK_LOOK 32
/* How far before a candidate the same prologue may begin, in instructions. */
#define MAX_LEAD_IN 12

/* Of a branch's two sides, takes first the one that gets closer to @goal. */
static void branch(struct dwu_code_reader *r, const struct dwu_insn *insn,
		   unsigned long goal)
{
	struct dwu_path *path = &r->now;
	unsigned long next = path->pc + insn->size;
	unsigned long other = path->pc + insn->offset;

	if (goal - other < goal - next)
		swap(next, other);
	dwu_paths_fork(r, other, other > goal);
	path->pc = next;
}

/* Returns true once the path is at @goal, and false if it ends before. */
static bool follow(struct dwu_code_reader *r, unsigned long entry,
		   unsigned long goal)
{
	/* An entry above the goal has to jump back to the rest of its function. */
	unsigned long first = entry > goal ? goal - LONG_FUNCTION : entry;
	struct dwu_path *path = &r->now;
	bool past_gap = false;
	struct dwu_insn insn;
	s32 gap_sp = 0;

	while (dwu_paths_run(r, goal, &insn)) {
		/* A frame that is opened after a gap is the next function's. */
		if (past_gap && r->regs[r->abi->sp].offset < gap_sp)
			break;
		if (insn.op < DWU_OP_BRANCH) {
			if (path->pc == goal)
				return true;
			past_gap = true;
			gap_sp = r->regs[r->abi->sp].offset;
		} else if (insn.op == DWU_OP_CALL) {
			dwu_paths_note_call(r);
			path->pc += insn.size;
			past_gap = false;
		} else if (!dwu_paths_first_visit(r, path->pc)) {
			break;
		} else if (insn.op == DWU_OP_BRANCH) {
			branch(r, &insn, goal);
		} else if (insn.op == DWU_OP_JUMP) {
			path->pc += insn.offset;
			if (path->pc - first > DWU_MAX_PROLOGUE_DISTANCE)
				break;
		} else {
			/* If no other path gets there, it may be a case. */
			if (insn.op == DWU_OP_SWITCH && path->pc < goal) {
				dwu_paths_fork(r, path->pc + insn.size, 2);
				if (r->may_be_case)
					dwu_paths_fork(r, goal, 3);
			}
			break;
		}
	}
	return false;
}

/* Finds where @reg is still saved, in bytes from the SP of the entry. */
static bool find_save(const struct dwu_code_reader *r, unsigned int reg,
		      s64 *bytes)
{
	union dwu_value sp = r->regs[r->abi->sp];
	bool found = false;

	/* The oldest is the prologue's. */
	for (unsigned int i = r->now.last_store; i; i = r->older[i - 1]) {
		const struct dwu_write *store = &r->stores[i - 1];

		if (dwu_value_is_reg(store->value, reg) && !store->addr.form &&
		    store->addr.root == r->abi->sp &&
		    (sp.root != r->abi->sp ||
		     store->addr.offset >= sp.offset)) {
			*bytes = store->addr.offset;
			found = true;
		}
	}
	return found;
}

static bool is_unchanged(const struct dwu_code_reader *r, unsigned int reg)
{
	union dwu_value value;

	return dwu_path_get(r, reg, &value) && dwu_value_is_reg(value, reg);
}

/* Bases the CFA on @reg, if that is a fixed distance from the entry's SP. */
static bool base_on(const struct dwu_code_reader *r, unsigned int reg,
		    int pushed, struct dwu_code_rule *rule)
{
	union dwu_value value;

	if (!dwu_path_get(r, reg, &value) || value.root != r->abi->sp ||
	    value.form || value.offset > 0)
		return false;
	rule->cfa_reg = reg;
	rule->cfa_offset = (u32)pushed - value.offset;
	return rule->cfa_offset >= 0;
}

static bool describe(const struct dwu_code_reader *r,
		     struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = r->abi;
	int pushed = abi->link == DWU_NO_REG ? abi->word_size : 0;
	s8 *saved = rule->saved;
	s64 bytes = 0;

	*rule = (struct dwu_code_rule){ .ra = -1, .method = DWU_BY_PROLOGUE };
	/* The path may have stopped short of the calls that change the link. */
	if (!pushed && find_save(r, abi->link, &bytes)) {
		if (bytes >= 0 || !dwu_to_words(abi, bytes, &rule->ra))
			return false;
	} else if (!pushed) {
		if (!is_unchanged(r, abi->link))
			return false;
		rule->flags = DWU_CODE_RA_IN_REG;
		rule->ra = abi->link;
	}

	if (find_save(r, abi->fp, &bytes) ?
		    bytes >= 0 ||
			    !dwu_to_words(abi, bytes - pushed, &rule->fp) :
		    !is_unchanged(r, abi->fp))
		rule->fp = DWU_CODE_FP_LOST;
	for (u32 left = dwu_code_saved_regs(abi); left; left &= left - 1) {
		if (find_save(r, __builtin_ctz(left), &bytes))
			*saved++ = dwu_to_saved(abi, rule, bytes - pushed);
		else if (is_unchanged(r, __builtin_ctz(left)))
			*saved++ = 0;
		else
			*saved++ = DWU_CODE_LOST;
	}

	/* FP is the surer, if it points at a frame record: alloca() spares it. */
	if (base_on(r, abi->fp, pushed, rule) &&
	    rule->cfa_offset + rule->fp * abi->word_size == abi->record)
		return true;
	if (base_on(r, abi->sp, pushed, rule))
		return true;
	/* SP was realigned, and some other register has the old one. */
	for (u32 left = abi->callee_saved; left; left &= left - 1)
		if (base_on(r, __builtin_ctz(left), pushed, rule))
			return true;
	return false;
}

/* Finds the rule at @pc, given that a function begins at @entry. */
bool dwu_read_from_entry(struct dwu_code_reader *r, unsigned long entry,
			 unsigned long pc, struct dwu_code_rule *rule)
{
	dwu_paths_begin(r, entry);
	do {
		if (follow(r, entry, pc))
			return describe(r, rule);
	} while (dwu_paths_resume(r, 3));
	return false;
}

static bool lowers_sp(const struct dwu_abi *abi, const struct dwu_insn *insn)
{
	if (insn->moved == abi->sp)
		return insn->adjust < 0;
	return (insn->op == DWU_OP_ADD || insn->op == DWU_OP_SUB) &&
	       insn->regs[0] == abi->sp && insn->base == abi->sp &&
	       (insn->offset < 0 || insn->index != DWU_NO_REG);
}

/* As &dwu_abi.find_prologue, for code that can be decoded backwards. */
static unsigned long find_prologue(struct dwu_code_reader *r, unsigned long low,
				   unsigned long high)
{
	const struct dwu_abi *abi = r->abi;
	u8 size_reg = DWU_NO_REG;
	unsigned long found = 0;
	struct dwu_insn insn;

	while (r->budget > 0 &&
	       (found ? found - high < MAX_LEAD_IN * abi->insn_align :
			high > low)) {
		high -= abi->insn_align;
		r->budget -= high % 16 < abi->insn_align;
		/* Move the window back in long strides. */
		if (high - r->text.start >= r->text.size)
			dwu_text_seek(&r->text, high - 64, 1);
		if (!abi->decode(&r->text, high, &insn) ||
		    (found && insn.op >= DWU_OP_BRANCH))
			break;
		/* A large frame's size is first put in a register. */
		if (lowers_sp(abi, &insn))
			size_reg = insn.index;
		else if (size_reg == DWU_NO_REG || insn.regs[0] != size_reg)
			continue;
		found = high;
	}
	return found;
}

/* To push a call's arguments, or to call alloca(), also lowers SP. */
static bool is_whole_frame(const struct dwu_code_reader *r, bool exact,
			   const struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = r->abi;
	const struct dwu_path *path = &r->now;

	if (abi->link != DWU_NO_REG)
		return !(rule->flags & DWU_CODE_RA_IN_REG) ||
		       (exact && rule->cfa_offset);
	if (rule->cfa_reg != abi->sp)
		return rule->cfa_reg == abi->fp ? rule->fp == -2 : true;
	/* The code ahead goes on to pop more than this. */
	if (!r->options.generated && rule->cfa_offset <= r->highest_sp)
		return false;
	/* A lone push is too easily a chance byte, and no JIT's habit. */
	if (r->wrote_above ||
	    (r->options.generated && rule->cfa_offset == 2 * abi->word_size))
		return false;
	if (path->has_called)
		return (path->call_sp.offset & (DWU_CALL_ALIGN - 1)) ==
			       abi->word_size &&
		       path->call_sp.offset < 0;
	return rule->cfa_offset > abi->word_size || path->closing;
}

/* A long function does not make do with a push or two. */
static bool is_too_small(const struct dwu_abi *abi, unsigned long distance,
			 const struct dwu_code_rule *rule)
{
	return abi->link == DWU_NO_REG && distance > LONG_FUNCTION &&
	       rule->cfa_reg == abi->sp &&
	       rule->cfa_offset <= 3 * abi->word_size;
}

/*
 * A JIT keeps a function in one piece, so the nearest prologue is the PC's own.
 * There it is enough to read up to the first jump, when the frame is complete.
 */
static bool read_frame(struct dwu_code_reader *r, unsigned long entry,
		       unsigned long pc, struct dwu_code_rule *rule)
{
	int spare = r->budget - QUICK_LOOK;
	struct dwu_insn insn;
	bool goes_on;

	dwu_paths_begin(r, entry);
	r->budget = QUICK_LOOK;
	goes_on = dwu_paths_run(r, pc, &insn) ?
			  insn.op <= DWU_OP_CALL || insn.op == DWU_OP_SWITCH :
			  !r->budget;
	r->budget += spare;
	if (r->now.pc != pc)
		dwu_paths_note_call(r);
	return goes_on && describe(r, rule);
}

static bool try_entry(struct dwu_code_reader *r, unsigned long entry,
		      unsigned long pc, bool exact, struct dwu_code_rule *rule)
{
	/* Short code may be a stub, with no prologue. */
	bool found = r->options.generated && (!exact || r->is_long) ?
			     read_frame(r, entry, pc, rule) :
			     dwu_read_from_entry(r, entry, pc, rule);

	return found && is_whole_frame(r, exact, rule) &&
	       !(exact && !r->options.generated &&
		 is_too_small(r->abi, pc - entry, rule));
}

/*
 * Returns the start of a prologue that @pc is in, or 0. Where a link register is
 * saved, reading ahead has shown this already.
 */
static unsigned long prologue_at(struct dwu_code_reader *r, unsigned long pc)
{
	unsigned long entry;

	if (!r->abi->find_prologue)
		return 0;
	entry = r->abi->find_prologue(&r->text, pc, pc + 1,
				      r->options.generated);
	return entry == pc && pc % FUNCTION_ALIGN ? 0 : entry;
}

/* Call dwu_read_ahead() first. This spends what is left of the budget. */
bool dwu_read_prologue(struct dwu_code_reader *r, unsigned long pc, bool exact,
		       struct dwu_code_rule *rule)
{
	/* A JIT's function that is too long to read has more than pushes. */
	bool only_large = r->options.generated && r->abi->find_prologue;
	u32 rate = only_large ? JIT_BYTES_PER_INSN : BYTES_PER_INSN;
	unsigned long entry = exact ? prologue_at(r, pc) : 0;
	unsigned long high = pc;

	r->may_be_case = !exact;
	if (entry)
		return dwu_read_from_entry(r, entry, pc, rule);
	while (high > SEARCH_STEP * rate &&
	       pc - high < DWU_MAX_PROLOGUE_DISTANCE) {
		unsigned long low = high - SEARCH_STEP * rate;

		if (r->abi->find_prologue)
			entry = r->abi->find_prologue(&r->text, low, high,
						      only_large);
		else
			entry = find_prologue(r, low, high);
		r->budget -= (u32)(high - (entry ?: low)) / rate;
		/* To pass over a candidate could be to reach another function. */
		if (r->budget <= CANDIDATE_COST + QUICK_LOOK) {
			r->budget = min(r->budget, 0);
			break;
		}
		if (!entry && !dwu_text_at(&r->text, low, 1))
			break;
		high = entry ?: low;
		if (!entry)
			continue;

		r->budget -= CANDIDATE_COST;
		if (try_entry(r, entry, pc, exact, rule)) {
			r->sp_insn = r->now.sp_insn;
			return true;
		}
		/* Only the nearest function can have the PC among its cases. */
		if (r->now.has_called && r->now.last_store)
			r->may_be_case = false;
	}
	return false;
}
