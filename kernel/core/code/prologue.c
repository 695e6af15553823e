// SPDX-License-Identifier: GPL-2.0
/*
 * The second method, for code with no return in reach, such as a main loop:
 * search back for a prologue, and read on from there. It counts only if a path
 * really leads from it to the PC.
 */
#include "core/bounds.h"
#include "core/code/methods.h"

/* So many bytes are searched for the price of one instruction. */
#define BYTES_PER_INSN 24
#define JIT_BYTES_PER_INSN 128
/* The budget is looked at after this many instructions' worth. */
#define SEARCH_STEP 16
#define FUNCTION_ALIGN 16
#define LONG_FUNCTION 128
#define FAR_ENOUGH 1024
#define CANDIDATE_COST 16
#define QUICK_LOOK 32
/* How far before a candidate the same prologue may begin, in instructions. */
#define MAX_LEAD_IN 12

/* Of a branch's two sides, takes first the one that gets closer to @goal. */
static void branch(struct dwu_paths *s, const struct dwu_insn *insn,
		   unsigned long goal)
{
	struct dwu_path *path = &s->now;
	unsigned long next = path->pc + insn->size;
	unsigned long other = path->pc + insn->offset;

	if (goal - other < goal - next)
		swap(next, other);
	dwu_paths_fork(s, other, other > goal);
	path->pc = next;
}

/* Returns true once the path is at @goal, and false if it ends before. */
static bool follow(struct dwu_paths *s, unsigned long entry, unsigned long goal)
{
	struct dwu_path *path = &s->now;
	bool past_gap = false;
	struct dwu_insn insn;
	s32 gap_sp = 0;

	while (dwu_paths_run(s, goal, &insn)) {
		/* A frame that is opened after a gap is the next function's. */
		if (past_gap && s->regs[s->abi->sp].offset < gap_sp)
			break;
		if (insn.op < DWU_OP_BRANCH) {
			if (path->pc == goal)
				return true;
			past_gap = true;
			gap_sp = s->regs[s->abi->sp].offset;
		} else if (insn.op == DWU_OP_CALL) {
			dwu_paths_note_call(s);
			path->pc += insn.size;
			past_gap = false;
		} else if (!dwu_paths_first_visit(s, path->pc)) {
			break;
		} else if (insn.op == DWU_OP_BRANCH) {
			branch(s, &insn, goal);
		} else if (insn.op == DWU_OP_JUMP) {
			path->pc += insn.offset;
			if (path->pc - entry > DWU_MAX_PROLOGUE_DISTANCE)
				break;
		} else {
			/* If no other path gets there, it may be a case. */
			if (insn.op == DWU_OP_SWITCH && path->pc < goal) {
				dwu_paths_fork(s, path->pc + insn.size, 2);
				if (s->may_be_case)
					dwu_paths_fork(s, goal, 3);
			}
			break;
		}
	}
	return false;
}

/* Finds where @reg is still saved, in bytes from the SP of the entry. */
static bool find_save(const struct dwu_paths *s, unsigned int reg, s64 *bytes)
{
	union dwu_value sp = s->regs[s->abi->sp];
	bool found = false;

	/* The oldest is the prologue's. */
	for (unsigned int i = s->now.last_store; i; i = s->older[i - 1]) {
		const struct dwu_store *store = &s->stores[i - 1];

		if (dwu_value_is_reg(store->value, reg) && !store->addr.form &&
		    store->addr.root == s->abi->sp &&
		    (sp.root != s->abi->sp ||
		     store->addr.offset >= sp.offset)) {
			*bytes = store->addr.offset;
			found = true;
		}
	}
	return found;
}

static bool is_unchanged(const struct dwu_paths *s, unsigned int reg)
{
	union dwu_value value;

	return dwu_path_get(s, reg, &value) && dwu_value_is_reg(value, reg);
}

/* Bases the CFA on @reg, if that is a fixed distance from the entry's SP. */
static bool base_on(const struct dwu_paths *s, unsigned int reg, int pushed,
		    struct dwu_code_rule *rule)
{
	union dwu_value value;

	if (!dwu_path_get(s, reg, &value) || value.root != s->abi->sp ||
	    value.form || value.offset > 0)
		return false;
	rule->cfa_reg = reg;
	rule->cfa_offset = (u32)pushed - value.offset;
	return rule->cfa_offset >= 0;
}

static bool describe(const struct dwu_paths *s, struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = s->abi;
	int pushed = abi->link == DWU_NO_REG ? abi->word_size : 0;
	s8 *saved = rule->saved;
	s64 bytes = 0;

	*rule = (struct dwu_code_rule){ .ra = -1, .method = DWU_BY_PROLOGUE };
	/* The path may have stopped short of the calls that change the link. */
	if (!pushed && find_save(s, abi->link, &bytes)) {
		if (bytes >= 0 || !dwu_to_words(abi, bytes, &rule->ra))
			return false;
	} else if (!pushed) {
		if (!is_unchanged(s, abi->link))
			return false;
		rule->flags = DWU_CODE_RA_IN_REG;
		rule->ra = abi->link;
	}

	if (find_save(s, abi->fp, &bytes) ?
		    bytes >= 0 ||
			    !dwu_to_words(abi, bytes - pushed, &rule->fp) :
		    !is_unchanged(s, abi->fp))
		rule->fp = DWU_CODE_FP_LOST;
	for (u32 left = dwu_code_saved_regs(abi); left; left &= left - 1) {
		if (find_save(s, __builtin_ctz(left), &bytes))
			*saved++ = dwu_to_saved(abi, rule, bytes - pushed);
		else if (is_unchanged(s, __builtin_ctz(left)))
			*saved++ = 0;
		else
			*saved++ = DWU_CODE_LOST;
	}

	/* FP is the surer, if it points at a frame record: alloca() spares it. */
	if (base_on(s, abi->fp, pushed, rule) &&
	    rule->cfa_offset + rule->fp * abi->word_size == abi->record)
		return true;
	if (base_on(s, abi->sp, pushed, rule))
		return true;
	/* SP was realigned, and some other register has the old one. */
	for (u32 left = abi->callee_saved; left; left &= left - 1)
		if (base_on(s, __builtin_ctz(left), pushed, rule))
			return true;
	return false;
}

/* Finds the rule at @pc, given that a function begins at @entry. */
bool dwu_read_from_entry(struct dwu_paths *s, unsigned long entry,
			 unsigned long pc, struct dwu_code_rule *rule)
{
	dwu_paths_begin(s, entry);
	do {
		if (follow(s, entry, pc))
			return describe(s, rule);
	} while (dwu_paths_resume(s, 3));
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
static unsigned long find_prologue(struct dwu_paths *s, unsigned long low,
				   unsigned long high)
{
	const struct dwu_abi *abi = s->abi;
	u8 size_reg = DWU_NO_REG;
	unsigned long found = 0;
	struct dwu_insn insn;

	while (s->budget > 0 &&
	       (found ? found - high < MAX_LEAD_IN * abi->insn_align :
			high > low)) {
		high -= abi->insn_align;
		s->budget -= high % 16 < abi->insn_align;
		/* Move the window back in long strides. */
		if (high - s->text.start >= s->text.size)
			dwu_text_seek(&s->text, high - 64, 1);
		if (!abi->decode(&s->text, high, &insn) ||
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
static bool is_whole_frame(const struct dwu_paths *s, bool exact,
			   const struct dwu_code_rule *rule)
{
	const struct dwu_abi *abi = s->abi;
	const struct dwu_path *path = &s->now;

	if (abi->link != DWU_NO_REG)
		return !(rule->flags & DWU_CODE_RA_IN_REG) ||
		       (exact && rule->cfa_offset);
	if (rule->cfa_reg != abi->sp)
		return rule->cfa_reg == abi->fp ? rule->fp == -2 : true;
	/* A lone push is too easily a chance byte, and no JIT's habit. */
	if (s->wrote_above ||
	    (!s->thorough && rule->cfa_offset == 2 * abi->word_size))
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
static bool read_frame(struct dwu_paths *s, unsigned long entry,
		       unsigned long pc, struct dwu_code_rule *rule)
{
	int spare = s->budget - QUICK_LOOK;
	struct dwu_insn insn;
	bool goes_on;

	dwu_paths_begin(s, entry);
	s->budget = QUICK_LOOK;
	goes_on = dwu_paths_run(s, pc, &insn) ?
			  insn.op <= DWU_OP_CALL || insn.op == DWU_OP_SWITCH :
			  !s->budget;
	s->budget += spare;
	if (s->now.pc != pc)
		dwu_paths_note_call(s);
	return goes_on && describe(s, rule);
}

/*
 * The budget ran out on the way from @entry to the return address @pc. A path that
 * has come so far, with no other prologue ahead of it, is in the same function.
 */
static bool was_on_its_way(const struct dwu_paths *s, unsigned long entry,
			   unsigned long pc)
{
	const struct dwu_path *path = &s->now;

	return s->budget <= 0 && path->pc - entry < pc - entry &&
	       path->pc - entry > FAR_ENOUGH && path->has_called &&
	       path->call_sp.bits == s->regs[s->abi->sp].bits;
}

static bool try_entry(struct dwu_paths *s, unsigned long entry,
		      unsigned long pc, bool exact, struct dwu_code_rule *rule)
{
	bool found = !s->thorough && s->in_function ?
			     read_frame(s, entry, pc, rule) :
			     dwu_read_from_entry(s, entry, pc, rule);

	if (!found && !exact && was_on_its_way(s, entry, pc))
		found = describe(s, rule);
	return found && is_whole_frame(s, exact, rule) &&
	       !(exact && s->thorough &&
		 is_too_small(s->abi, pc - entry, rule));
}

/*
 * Returns the start of a prologue that @pc is in, or 0. Where a link register is
 * saved, reading ahead has shown this already.
 */
static unsigned long prologue_at(struct dwu_paths *s, unsigned long pc)
{
	unsigned long entry;

	if (!s->abi->find_prologue)
		return 0;
	entry = s->abi->find_prologue(&s->text, pc, pc + 1, !s->thorough);
	return entry == pc && pc % FUNCTION_ALIGN ? 0 : entry;
}

/* @searched is how far back to begin, and becomes where to go on, or 0. */
bool dwu_read_prologue(struct dwu_paths *s, unsigned long pc, bool exact,
		       u32 *searched, struct dwu_code_rule *rule)
{
	/* A JIT's function that is too long to read has more than pushes. */
	bool only_large = !s->thorough && s->abi->find_prologue;
	u32 rate = only_large ? JIT_BYTES_PER_INSN : BYTES_PER_INSN;
	unsigned long entry = exact ? prologue_at(s, pc) : 0;
	unsigned long high = pc - *searched;

	*searched = 0;
	if (entry)
		return dwu_read_from_entry(s, entry, pc, rule);
	while (high > SEARCH_STEP * rate &&
	       pc - high < DWU_MAX_PROLOGUE_DISTANCE) {
		unsigned long low = high - SEARCH_STEP * rate;

		if (s->abi->find_prologue)
			entry = s->abi->find_prologue(&s->text, low, high,
						      only_large);
		else
			entry = find_prologue(s, low, high);
		s->budget -= (u32)(high - (entry ?: low)) / rate;
		/* To pass over a candidate could be to reach another function. */
		if (s->budget <= CANDIDATE_COST + QUICK_LOOK) {
			*searched = pc - (entry ? high : low) ?: 1;
			s->budget = min(s->budget, 0);
			break;
		}
		if (!entry && !dwu_text_at(&s->text, low, 1))
			break;
		high = entry ?: low;
		if (!entry)
			continue;

		s->budget -= CANDIDATE_COST;
		if (try_entry(s, entry, pc, exact, rule)) {
			s->witness = s->now.witness;
			return true;
		}
		/* Only the nearest function can have the PC among its cases. */
		if (s->now.has_called && s->now.last_store)
			s->may_be_case = false;
	}
	return false;
}
