/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs machine code without its data. Each register's value is kept in terms of
 * the registers and the stack where the run began, so what is learnt holds for
 * every sample at that PC.
 */
#ifndef DWU_PATH_H
#define DWU_PATH_H

#include "core/code/rule.h"
#include "core/isa/insn.h"

#define DWU_MAX_FORKS 64
#define DWU_MAX_SNAPSHOTS 6
#define DWU_MAX_STORES 48
#define DWU_SEEN_BITS 16384

/* Roots that are not registers. */
#define DWU_ROOT_ZERO DWU_NR_REGS
/* From here on, each stands for an SP that was realigned or replaced. */
#define DWU_ROOT_OPAQUE (DWU_ROOT_ZERO + 1)

#define DWU_VALUE_VIA 1
#define DWU_VALUE_AT 2

/*
 * The register @root, as it was at the start. With DWU_VALUE_VIA, take the word
 * that is @slot words from there. Add @offset. With DWU_VALUE_AT, take the word
 * at that address.
 */
union dwu_value {
	struct {
		u8 root;
		u8 form;
		s16 slot;
		s32 offset;
	};
	u64 bits;
};

/**
 * struct dwu_path - one way through the code
 * @pc: its next instruction
 * @known: a bit for each register whose value is known. SP's is always set.
 * @changed: one for each that was set since its snapshot
 * @snapshot: the number of the copy of the registers that it goes back to
 * @last_store: the newest of its stores, counted from 1
 * @doubt: an &enum dwu_doubt
 * @has_called: @call_sp is valid
 * @after_call: its last instruction was a call
 * @reopened: since a call, it passed padding or lowered SP
 * @closing: the last change to SP raised it
 * @sp_insn: the instruction that changed SP the most
 * @sp_insn_size: by how much
 * @call_sp: the highest SP at any of its calls
 */
struct dwu_path {
	unsigned long pc;
	u32 known;
	u32 changed;
	u8 snapshot;
	u8 last_store;
	u8 doubt;
	bool has_called : 1;
	bool after_call : 1;
	bool reopened : 1;
	bool closing : 1;
	u32 sp_insn_size;
	unsigned long sp_insn;
	union dwu_value call_sp;
};

/*
 * A path that is put aside. Code has a branch every few instructions, so not
 * each gets a copy of the registers. Apart from SP and FP, a later fork forgets
 * those that have changed since the last copy.
 */
struct dwu_fork {
	struct dwu_path path;
	union dwu_value sp;
	union dwu_value fp;
};

/* Paths share the stores that were made before they parted. */
struct dwu_write {
	union dwu_value addr;
	union dwu_value value;
};

/**
 * struct dwu_read_options - how to read
 * @generated: a JIT has made the code. It keeps each function in one piece, and
 *	packs stubs between them.
 * @stop_at_fp: stop reading ahead as soon as &dwu_code_reader.uses_fp is set
 * @known_rule: optional; is asked after each call and jump. If it has the rule at
 *	@pc, the path needs to go no further. It may set @sp_insn. @ctx is the text's.
 */
struct dwu_read_options {
	bool generated;
	bool stop_at_fp;
	bool (*known_rule)(void *ctx, unsigned long pc, bool exact,
			   struct dwu_code_rule *rule, unsigned long *sp_insn);
};

/**
 * struct dwu_code_reader - a search through code; used by one context at a time
 * @abi: its architecture
 * @text: the code
 * @options: see above
 * @budget: how many more instructions may be decoded
 * @first_budget: what that was when reading ahead began
 * @stop_at: the search ends early, once @budget is down to this
 * @may_be_case: a switch may be taken to lead to the PC, if nothing else does
 * @ran_out: reading ahead has stopped for want of budget
 * @is_long: it has gone further than a stub would
 * @now: the path that is being followed
 * @regs: its registers, by DWARF number
 * @stub: has a method if some path has seemed to enter another function. If that is
 *	%DWU_BY_STUB, the stack has to confirm it.
 * @early_exit: has a method if, before any call, some path has made a frame record or
 *	has jumped through a register. It is the rule for leaving by that.
 * @sp_insn: that of the path that gave the last rule
 * @uses_fp: some path has used the first FP as the address of a local
 * @traps: some path has ended at a trap
 * @may_return: some path has left the function, or could not be read to its end
 * @wrote_above: some path has stored to the first SP's word, or above it
 * @highest_sp: how far above the first SP reading ahead has seen it
 * @nr_branches: the conditional branches that reading ahead has passed
 * @nr_waiting: the number of paths in @waiting
 * @nr_snapshots: that of @snapshots
 * @nr_stores: that of @stores
 * @next_root: the next opaque root
 * @seen_mask: one less than the number of bits of @seen that are in use
 * @stored: a bit, modulo 64, for each word offset in @stores
 * @seen: a bit, modulo their number, for each jump that was passed
 * @older: for each of @stores, the one before it on its path
 * @stores: values that were put on the stack
 * @snapshots: copies of @regs
 * @waiting: the paths to follow if @now leads nowhere
 *
 * It is too large for a kernel stack.
 */
struct dwu_code_reader {
	const struct dwu_abi *abi;
	struct dwu_text text;
	struct dwu_read_options options;
	int budget;
	int first_budget;
	int stop_at;
	bool may_be_case;
	bool ran_out;
	bool is_long;
	struct dwu_path now;
	union dwu_value regs[DWU_NR_REGS];
	struct dwu_code_rule stub;
	struct dwu_code_rule early_exit;
	unsigned long sp_insn;
	bool uses_fp;
	bool traps;
	bool may_return;
	bool wrote_above;
	s32 highest_sp;
	u32 nr_branches;
	u8 nr_waiting;
	u8 nr_snapshots;
	u8 nr_stores;
	u8 next_root;
	u16 seen_mask;
	u64 stored;
	u64 seen[DWU_SEEN_BITS / 64];
	u8 older[DWU_MAX_STORES];
	struct dwu_write stores[DWU_MAX_STORES];
	union dwu_value snapshots[DWU_MAX_SNAPSHOTS][DWU_NR_REGS];
	struct dwu_fork waiting[DWU_MAX_FORKS];
};

void dwu_paths_begin(struct dwu_code_reader *r, unsigned long pc);
void dwu_paths_reset_regs(struct dwu_code_reader *r);
bool dwu_paths_run(struct dwu_code_reader *r, unsigned long stop,
		   struct dwu_insn *insn);
bool dwu_paths_first_visit(struct dwu_code_reader *r, unsigned long pc);
void dwu_paths_fork(struct dwu_code_reader *r, unsigned long pc,
		    unsigned int doubt);
bool dwu_paths_resume(struct dwu_code_reader *r, unsigned int max_doubt);
void dwu_paths_note_call(struct dwu_code_reader *r);

void dwu_path_set(struct dwu_code_reader *r, u8 reg, bool known,
		  union dwu_value value);
bool dwu_value_add(const struct dwu_code_reader *r, union dwu_value *value,
		   s64 offset);
bool dwu_value_load(const struct dwu_code_reader *r, union dwu_value *value);

static inline bool dwu_path_get(const struct dwu_code_reader *r,
				unsigned int reg, union dwu_value *value)
{
	if (reg >= DWU_NR_REGS || !(r->now.known >> reg & 1))
		return false;
	*value = r->regs[reg];
	return true;
}

static inline bool dwu_value_is_reg(union dwu_value value, unsigned int reg)
{
	union dwu_value plain = { .root = reg };

	return value.bits == plain.bits;
}

/* Do they differ in nothing but their offsets and DWU_VALUE_AT? */
static inline bool dwu_same_base(union dwu_value a, union dwu_value b)
{
	return a.root == b.root && a.slot == b.slot &&
	       !((a.form ^ b.form) & DWU_VALUE_VIA);
}

#endif /* DWU_PATH_H */
