// SPDX-License-Identifier: GPL-2.0
#include "core/code/path.h"

/* A short search passes few jumps, and has less to clear. */
static unsigned int seen_bits(const struct dwu_paths *s)
{
	return s->thorough ? DWU_SEEN_BITS : DWU_SEEN_BITS / 8;
}

/* Makes each register of the current path what it was at the start. */
void dwu_paths_reset_regs(struct dwu_paths *s)
{
	s->now.known = GENMASK_ULL(s->abi->nr_regs - 1, 0);
	s->now.changed = s->now.known;
	for (unsigned int reg = 0; reg < s->abi->nr_regs; reg++)
		s->regs[reg] = (union dwu_value){ .root = reg };
}

/* Starts a search with one path. */
void dwu_paths_begin(struct dwu_paths *s, unsigned long pc)
{
	struct dwu_path *path = &s->now;

	*path = (struct dwu_path){ .pc = pc, .witness = pc };
	dwu_paths_reset_regs(s);
	s->uses_fp = false;
	s->wrote_above = false;
	s->nr_waiting = 0;
	s->nr_snapshots = 0;
	s->nr_stores = 0;
	s->next_root = DWU_ROOT_OPAQUE;
	s->stored = 0;
	for (unsigned int i = 0; i < seen_bits(s) / 64; i++)
		s->seen[i] = 0;
}

/* Also makes @value fit to be an address. Returns false if it is too complex. */
static __always_inline bool add(const struct dwu_paths *s,
				union dwu_value *value, s64 offset)
{
	if (value->form & DWU_VALUE_AT) {
		int shift = __builtin_ctz(s->abi->word_size);
		s16 slot = value->offset >> shift;

		if (value->form & DWU_VALUE_VIA ||
		    slot * (1 << shift) != value->offset)
			return false;
		*value = (union dwu_value){ .root = value->root,
					    .form = DWU_VALUE_VIA,
					    .slot = slot };
	}
	offset += value->offset;
	value->offset = offset;
	return value->offset == offset;
}

bool dwu_value_add(const struct dwu_paths *s, union dwu_value *value,
		   s64 offset)
{
	return add(s, value, offset);
}

static u64 stored_bit(union dwu_value addr)
{
	return BIT_ULL((u32)addr.offset / 4 % 64);
}

static __always_inline const struct dwu_store *
find_store(const struct dwu_paths *s, union dwu_value addr)
{
	if (!(s->stored & stored_bit(addr)))
		return NULL;
	for (unsigned int i = s->now.last_store; i; i = s->older[i - 1])
		if (s->stores[i - 1].addr.bits == addr.bits)
			return &s->stores[i - 1];
	return NULL;
}

static __always_inline bool load(const struct dwu_paths *s,
				 union dwu_value *value)
{
	const struct dwu_store *store = find_store(s, *value);

	if (store) {
		*value = store->value;
		return true;
	}
	value->form |= DWU_VALUE_AT;
	return value->root < DWU_NR_REGS;
}

/* Replaces an address from dwu_value_add() with the word that is there. */
bool dwu_value_load(const struct dwu_paths *s, union dwu_value *value)
{
	return load(s, value);
}

/*
 * Stores of unknown values are not kept. Sound code does not take its return
 * address, or a register that it must restore, from such a word.
 */
static void store(struct dwu_paths *s, union dwu_value addr, u8 reg)
{
	struct dwu_path *path = &s->now;
	union dwu_value value;

	if (s->nr_stores == DWU_MAX_STORES || !dwu_path_get(s, reg, &value))
		return;
	s->stores[s->nr_stores] = (struct dwu_store){ addr, value };
	s->older[s->nr_stores] = path->last_store;
	s->stored |= stored_bit(addr);
	path->last_store = ++s->nr_stores;
}

static noinline void set_sp(struct dwu_paths *s, bool known,
			    union dwu_value value)
{
	struct dwu_path *path = &s->now;
	union dwu_value *sp = &s->regs[s->abi->sp];
	u32 size = U32_MAX;

	if (!known || !add(s, &value, 0) || value.root == DWU_ROOT_ZERO) {
		value = (union dwu_value){ .root = s->next_root };
		s->next_root = (u8)(s->next_root + 1) ?: DWU_ROOT_OPAQUE;
		path->closing = false;
	} else if (!dwu_same_base(*sp, value)) {
		path->closing = true;
	} else {
		path->closing = value.offset > sp->offset;
		size = (u32)max(value.offset, sp->offset) -
		       min(value.offset, sp->offset);
	}
	path->reopened |= !path->closing;
	if (size > path->witness_size) {
		path->witness = path->pc;
		path->witness_size = size;
	}
	*sp = value;
	path->known |= BIT_ULL(s->abi->sp);
}

static __always_inline void set(struct dwu_paths *s, u8 reg, bool known,
				union dwu_value value)
{
	if (reg == s->abi->sp) {
		set_sp(s, known, value);
	} else if (reg < DWU_NR_REGS) {
		s->regs[reg] = value;
		s->now.known &= ~BIT_ULL(reg);
		s->now.known |= (u32)known << reg;
		s->now.changed |= BIT_ULL(reg);
	}
}

/* Of two registers, one must hold a constant, such as a large frame's size. */
static bool add_index(const struct dwu_paths *s, const struct dwu_insn *insn,
		      union dwu_value *sum)
{
	bool negate = insn->op == DWU_OP_SUB;
	union dwu_value index;

	if (!dwu_path_get(s, insn->index, &index))
		return false;
	if (!negate && sum->root == DWU_ROOT_ZERO)
		swap(*sum, index);
	return index.root == DWU_ROOT_ZERO &&
	       add(s, sum, negate ? -(s64)index.offset : index.offset);
}

static __always_inline void transfer(struct dwu_paths *s,
				     const struct dwu_insn *insn, int i,
				     bool known, union dwu_value addr)
{
	known = known &&
		add(s, &addr, (s64)insn->offset + i * s->abi->word_size);
	if (insn->op == DWU_OP_LOAD) {
		known = known && load(s, &addr);
		set(s, insn->regs[i], known, addr);
	} else if (known &&
		   (insn->base == s->abi->sp || insn->base == s->abi->fp ||
		    addr.root == s->abi->sp)) {
		s->wrote_above |= addr.root == s->abi->sp && !addr.form &&
				  addr.offset >= 0;
		store(s, addr, insn->regs[i]);
	}
}

static void execute(struct dwu_paths *s, const struct dwu_insn *insn)
{
	union dwu_value base = { .root = DWU_ROOT_ZERO }, value;
	bool has_base = insn->base == DWU_NO_REG ||
			dwu_path_get(s, insn->base, &base);
	bool known = has_base;

	switch (insn->op) {
	case DWU_OP_ADD:
	case DWU_OP_SUB:
		value = base;
		if (insn->index != DWU_NO_REG)
			known = known && add_index(s, insn, &value);
		if (insn->offset)
			known = known && add(s, &value, insn->offset);
		set(s, insn->regs[0], known, value);
		break;
	case DWU_OP_LOAD:
	case DWU_OP_STORE:
		if (insn->offset < 0 && insn->base == s->abi->fp &&
		    dwu_value_is_reg(base, insn->base))
			s->uses_fp = true;
		transfer(s, insn, 0, has_base, base);
		if (insn->regs[1] != DWU_NO_REG)
			transfer(s, insn, 1, has_base, base);
		break;
	}
	/* "pop %rsp" loads the register that it also moves. */
	if (insn->moved != DWU_NO_REG &&
	    (insn->op != DWU_OP_LOAD || insn->moved != insn->regs[0])) {
		known = has_base && add(s, &base, insn->adjust);
		set(s, insn->moved, known, base);
	}
}

/* That is the next function's prologue, after a call that does not return. */
static bool saves_stale_link(const struct dwu_paths *s,
			     const struct dwu_insn *insn)
{
	u8 link = s->abi->link;

	return link != DWU_NO_REG && !(s->now.known >> link & 1) &&
	       (insn->regs[0] == link || insn->regs[1] == link) &&
	       insn->base == s->abi->sp;
}

static __always_inline bool step(struct dwu_paths *s, unsigned long pc,
				 struct dwu_insn *insn)
{
	if (unlikely(s->budget <= 0))
		return false;
	s->budget--;
	if (unlikely(!s->abi->decode(&s->text, pc, insn))) {
		s->text.missed = true;
		return false;
	}
	if (unlikely(insn->op == DWU_OP_STORE) && saves_stale_link(s, insn))
		return false;
	if ((insn->op >= DWU_OP_ADD && insn->op <= DWU_OP_STORE) ||
	    insn->moved != DWU_NO_REG)
		execute(s, insn);
	s->now.known &= ~insn->clobbers;
	if (unlikely(insn->clobbers >> s->abi->sp & 1))
		set_sp(s, false, (union dwu_value){});
	return true;
}

/**
 * dwu_paths_run() - follow the current path through straight code
 * @s: the search
 * @stop: an address to stop at, or 0
 * @insn: the instruction that ended the run. If it changes the PC, the path's
 *	PC is still its address, and its size includes its delay slot, which
 *	has been run. Otherwise the path is at @stop, or @insn is padding that
 *	followed a call.
 *
 * Return: false if the code cannot be read, or the budget is spent.
 */
bool dwu_paths_run(struct dwu_paths *s, unsigned long stop,
		   struct dwu_insn *insn)
{
	struct dwu_path *path = &s->now;
	bool after_call = path->after_call;
	struct dwu_insn slot;

	path->after_call = false;
	insn->op = DWU_OP_OTHER;
	for (; path->pc != stop; after_call = false) {
		if (!step(s, path->pc, insn))
			return false;
		if (insn->op >= DWU_OP_BRANCH)
			break;
		path->pc += insn->size;
		if (after_call && insn->op == DWU_OP_PADDING)
			return true;
	}
	if (insn->op < DWU_OP_BRANCH || !insn->delay)
		return true;
	insn->size += insn->delay;
	return step(s, path->pc + insn->size - insn->delay, &slot) &&
	       slot.op < DWU_OP_BRANCH;
}

/* Each jump is passed once, so that loops end. */
bool dwu_paths_first_visit(struct dwu_paths *s, unsigned long pc)
{
	unsigned int number = pc / 2 & (seen_bits(s) - 1);
	u64 *word = &s->seen[number / 64], bit = BIT_ULL(number % 64);
	bool first = !(*word & bit);

	*word |= bit;
	return first;
}

static void copy_regs(const struct dwu_paths *s, union dwu_value *to,
		      const union dwu_value *from)
{
	for (unsigned int reg = 0; reg < s->abi->nr_regs; reg++)
		to[reg] = from[reg];
}

/*
 * Puts aside a copy of the current path, to go on at @pc. When there is no
 * room, the copy replaces some other, if that is no less doubtful.
 */
void dwu_paths_fork(struct dwu_paths *s, unsigned long pc, unsigned int doubt)
{
	struct dwu_fork *fork = &s->waiting[s->nr_waiting];
	struct dwu_path *path = &s->now;
	u32 own = BIT_ULL(s->abi->sp) | BIT_ULL(s->abi->fp);

	if (s->nr_waiting < DWU_MAX_FORKS) {
		s->nr_waiting++;
	} else {
		fork = &s->waiting[pc / 2 % DWU_MAX_FORKS];
		if (fork->path.doubt < doubt)
			return;
	}
	if (s->nr_snapshots < DWU_MAX_SNAPSHOTS &&
	    (path->changed & path->known & ~own || !s->nr_snapshots)) {
		path->snapshot = s->nr_snapshots++;
		path->changed = 0;
		copy_regs(s, s->snapshots[path->snapshot], s->regs);
	}
	fork->path = *path;
	fork->path.pc = pc;
	fork->path.doubt = doubt;
	fork->path.known &= ~path->changed | own;
	fork->sp = s->regs[s->abi->sp];
	fork->fp = s->regs[s->abi->fp];
}

/* Takes up the least doubtful waiting path, and of those the newest. */
bool dwu_paths_resume(struct dwu_paths *s, unsigned int max_doubt)
{
	struct dwu_fork *best = NULL;
	unsigned int limit = max_doubt + 1;

	for (unsigned int i = s->nr_waiting; i-- && limit;) {
		if (s->waiting[i].path.doubt < limit) {
			best = &s->waiting[i];
			limit = best->path.doubt;
		}
	}
	if (!best || s->budget <= 0)
		return false;
	s->now = best->path;
	copy_regs(s, s->regs, s->snapshots[s->now.snapshot]);
	s->regs[s->abi->sp] = best->sp;
	s->regs[s->abi->fp] = best->fp;
	*best = s->waiting[--s->nr_waiting];
	s->budget--;
	return true;
}

/*
 * A call is taken to change no register but the link. Code that restores SP
 * from a scratch register knows that its callee leaves that register alone.
 */
void dwu_paths_note_call(struct dwu_paths *s)
{
	struct dwu_path *path = &s->now;
	union dwu_value sp = s->regs[s->abi->sp];

	if (!path->has_called || (dwu_same_base(sp, path->call_sp) &&
				  sp.offset > path->call_sp.offset)) {
		path->call_sp = sp;
		path->reopened = false;
	}
	path->has_called = true;
	path->after_call = true;
	path->closing = false;
}
