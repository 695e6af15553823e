// SPDX-License-Identifier: GPL-2.0
#include "core/code/path.h"

#define SHORT_SEARCH 512

/* Makes each register of the current path what it was at the start. */
void dwu_paths_reset_regs(struct dwu_code_reader *r)
{
	r->now.known = GENMASK_ULL(r->abi->nr_regs - 1, 0);
	r->now.changed = r->now.known;
	for (unsigned int reg = 0; reg < r->abi->nr_regs; reg++)
		r->regs[reg] = (union dwu_value){ .root = reg };
}

/* Starts a search with one path. */
void dwu_paths_begin(struct dwu_code_reader *r, unsigned long pc)
{
	struct dwu_path *path = &r->now;

	*path = (struct dwu_path){ .pc = pc, .sp_insn = pc };
	dwu_paths_reset_regs(r);
	r->stop_at = 0;
	r->uses_fp = false;
	r->wrote_above = false;
	r->nr_waiting = 0;
	r->nr_snapshots = 0;
	r->nr_stores = 0;
	r->next_root = DWU_ROOT_OPAQUE;
	r->stored = 0;
	/* A short search passes few jumps, and has less to clear. */
	r->seen_mask = DWU_SEEN_BITS / (r->budget > SHORT_SEARCH ? 1 : 8) - 1;
	for (unsigned int i = 0; i <= r->seen_mask / 64; i++)
		r->seen[i] = 0;
}

/* Also makes @value fit to be an address. Returns false if it is too complex. */
static __always_inline bool add(const struct dwu_code_reader *r,
				union dwu_value *value, s64 offset)
{
	if (value->form & DWU_VALUE_AT) {
		int shift = __builtin_ctz(r->abi->word_size);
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

bool dwu_value_add(const struct dwu_code_reader *r, union dwu_value *value,
		   s64 offset)
{
	return add(r, value, offset);
}

static u64 stored_bit(union dwu_value addr)
{
	return BIT_ULL((u32)addr.offset / 4 % 64);
}

static __always_inline const struct dwu_write *
find_store(const struct dwu_code_reader *r, union dwu_value addr)
{
	if (!(r->stored & stored_bit(addr)))
		return NULL;
	for (unsigned int i = r->now.last_store; i; i = r->older[i - 1])
		if (r->stores[i - 1].addr.bits == addr.bits)
			return &r->stores[i - 1];
	return NULL;
}

static __always_inline bool load(const struct dwu_code_reader *r,
				 union dwu_value *value)
{
	const struct dwu_write *store = find_store(r, *value);

	if (store) {
		*value = store->value;
		return true;
	}
	value->form |= DWU_VALUE_AT;
	return value->root < DWU_NR_REGS;
}

/* Replaces an address from dwu_value_add() with the word that is there. */
bool dwu_value_load(const struct dwu_code_reader *r, union dwu_value *value)
{
	return load(r, value);
}

static void store(struct dwu_code_reader *r, union dwu_value addr,
		  union dwu_value value)
{
	struct dwu_path *path = &r->now;

	if (r->nr_stores == DWU_MAX_STORES)
		return;
	r->stores[r->nr_stores] = (struct dwu_write){ addr, value };
	r->older[r->nr_stores] = path->last_store;
	r->stored |= stored_bit(addr);
	path->last_store = ++r->nr_stores;
}

static noinline void set_sp(struct dwu_code_reader *r, bool known,
			    union dwu_value value)
{
	struct dwu_path *path = &r->now;
	union dwu_value *sp = &r->regs[r->abi->sp];
	u32 size = U32_MAX;

	if (!known || !add(r, &value, 0) || value.root == DWU_ROOT_ZERO) {
		value = (union dwu_value){ .root = r->next_root };
		r->next_root = (u8)(r->next_root + 1) ?: DWU_ROOT_OPAQUE;
		path->closing = false;
	} else if (!dwu_same_base(*sp, value)) {
		path->closing = true;
	} else {
		path->closing = value.offset > sp->offset;
		size = (u32)max(value.offset, sp->offset) -
		       min(value.offset, sp->offset);
	}
	path->reopened |= !path->closing;
	if (size > path->sp_insn_size) {
		path->sp_insn = path->pc;
		path->sp_insn_size = size;
	}
	*sp = value;
	path->known |= BIT_ULL(r->abi->sp);
}

static __always_inline void set(struct dwu_code_reader *r, u8 reg, bool known,
				union dwu_value value)
{
	if (reg == r->abi->sp) {
		set_sp(r, known, value);
	} else if (reg < DWU_NR_REGS) {
		r->regs[reg] = value;
		r->now.known &= ~BIT_ULL(reg);
		r->now.known |= (u32)known << reg;
		r->now.changed |= BIT_ULL(reg);
	}
}

void dwu_path_set(struct dwu_code_reader *r, u8 reg, bool known,
		  union dwu_value value)
{
	set(r, reg, known, value);
}

/* Of two registers, one must hold a constant, such as a large frame's size. */
static bool add_index(const struct dwu_code_reader *r,
		      const struct dwu_insn *insn, union dwu_value *sum)
{
	bool negate = insn->op == DWU_OP_SUB;
	union dwu_value index;

	if (!dwu_path_get(r, insn->index, &index))
		return false;
	if (!negate && sum->root == DWU_ROOT_ZERO)
		swap(*sum, index);
	return index.root == DWU_ROOT_ZERO &&
	       add(r, sum, negate ? -(s64)index.offset : index.offset);
}

static __always_inline void transfer(struct dwu_code_reader *r,
				     const struct dwu_insn *insn, int i,
				     bool known, union dwu_value addr)
{
	known = known &&
		add(r, &addr, (s64)insn->offset + i * r->abi->word_size);
	if (insn->op == DWU_OP_LOAD) {
		known = known && load(r, &addr);
		set(r, insn->regs[i], known, addr);
	} else if (known &&
		   (insn->base == r->abi->sp || insn->base == r->abi->fp ||
		    addr.root == r->abi->sp)) {
		union dwu_value value = { .root = DWU_ROOT_OPAQUE,
					  .form = DWU_VALUE_AT };
		bool above = addr.root == r->abi->sp && !addr.form &&
			     addr.offset >= 0;

		r->wrote_above |= above;
		/*
		 * Sound code does not take its return address or a saved register from
		 * a word whose value we do not know, unless it has replaced the first.
		 */
		if (dwu_path_get(r, insn->regs[i], &value) ||
		    (above && insn->moved == r->abi->sp))
			store(r, addr, value);
	}
}

static void note_fp_use(struct dwu_code_reader *r)
{
	r->uses_fp = true;
	if (r->options.stop_at_fp)
		r->stop_at = r->budget;
}

static void execute(struct dwu_code_reader *r, const struct dwu_insn *insn)
{
	union dwu_value base = { .root = DWU_ROOT_ZERO }, value, to;
	bool has_base = insn->base == DWU_NO_REG ||
			dwu_path_get(r, insn->base, &base);
	bool known = has_base;

	switch (insn->op) {
	case DWU_OP_ADD:
	case DWU_OP_SUB:
		value = base;
		if (insn->index != DWU_NO_REG)
			known = known && add_index(r, insn, &value);
		if (insn->offset)
			known = known && add(r, &value, insn->offset);
		set(r, insn->regs[0], known, value);
		break;
	case DWU_OP_LOAD:
	case DWU_OP_STORE:
		if (insn->offset < 0 && insn->base == r->abi->fp &&
		    dwu_value_is_reg(base, insn->base))
			note_fp_use(r);
		transfer(r, insn, 0, has_base, base);
		if (insn->regs[1] != DWU_NO_REG)
			transfer(r, insn, 1, has_base, base);
		break;
	case DWU_OP_COPY:
		value = base;
		to = base;
		if (add(r, &value, insn->offset) && load(r, &value) &&
		    add(r, &to, insn->adjust))
			store(r, to, value);
		break;
	}
	/* "pop %rsp" loads the register that it also moves. */
	if (insn->moved != DWU_NO_REG &&
	    (insn->op != DWU_OP_LOAD || insn->moved != insn->regs[0])) {
		known = has_base && add(r, &base, insn->adjust);
		set(r, insn->moved, known, base);
	}
}

/* That is the next function's prologue, after a call that does not return. */
static bool saves_stale_link(const struct dwu_code_reader *r,
			     const struct dwu_insn *insn)
{
	u8 link = r->abi->link;

	return link != DWU_NO_REG && !(r->now.known >> link & 1) &&
	       (insn->regs[0] == link || insn->regs[1] == link) &&
	       insn->base == r->abi->sp;
}

static __always_inline bool step(struct dwu_code_reader *r, unsigned long pc,
				 struct dwu_insn *insn)
{
	if (unlikely(r->budget <= r->stop_at))
		return false;
	r->budget--;
	if (unlikely(!r->abi->decode(&r->text, pc, insn))) {
		r->text.missed = true;
		return false;
	}
	if (unlikely(insn->op == DWU_OP_STORE) && saves_stale_link(r, insn))
		return false;
	if ((insn->op >= DWU_OP_ADD && insn->op <= DWU_OP_STORE) ||
	    insn->moved != DWU_NO_REG)
		execute(r, insn);
	r->now.known &= ~insn->clobbers;
	if (unlikely(insn->clobbers >> r->abi->sp & 1))
		set_sp(r, false, (union dwu_value){});
	return true;
}

/**
 * dwu_paths_run() - follow the current path through straight code
 * @r: the search
 * @stop: an address to stop at, or 0
 * @insn: the instruction that ended the run. If it changes the PC, the path's
 *	PC is still its address, and its size includes its delay slot, which
 *	has been run. Otherwise the path is at @stop, or @insn is padding that
 *	followed a call.
 *
 * Return: false if the code cannot be read, or the budget is spent.
 */
bool dwu_paths_run(struct dwu_code_reader *r, unsigned long stop,
		   struct dwu_insn *insn)
{
	struct dwu_path *path = &r->now;
	bool after_call = path->after_call;
	struct dwu_insn slot;

	path->after_call = false;
	insn->op = DWU_OP_OTHER;
	for (; path->pc != stop; after_call = false) {
		if (!step(r, path->pc, insn))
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
	return step(r, path->pc + insn->size - insn->delay, &slot) &&
	       slot.op < DWU_OP_BRANCH;
}

/* Each jump is passed once, so that loops end. */
bool dwu_paths_first_visit(struct dwu_code_reader *r, unsigned long pc)
{
	unsigned int number = pc / 2 & r->seen_mask;
	u64 *word = &r->seen[number / 64], bit = BIT_ULL(number % 64);
	bool first = !(*word & bit);

	*word |= bit;
	return first;
}

static void copy_regs(const struct dwu_code_reader *r, union dwu_value *to,
		      const union dwu_value *from)
{
	for (unsigned int reg = 0; reg < r->abi->nr_regs; reg++)
		to[reg] = from[reg];
}

/*
 * Puts aside a copy of the current path, to go on at @pc. When there is no
 * room, the copy replaces some other, if that is no less doubtful.
 */
void dwu_paths_fork(struct dwu_code_reader *r, unsigned long pc,
		    unsigned int doubt)
{
	struct dwu_fork *fork = &r->waiting[r->nr_waiting];
	struct dwu_path *path = &r->now;
	u32 own = BIT_ULL(r->abi->sp) | BIT_ULL(r->abi->fp);

	if (r->nr_waiting < DWU_MAX_FORKS) {
		r->nr_waiting++;
	} else {
		fork = &r->waiting[pc / 2 % DWU_MAX_FORKS];
		if (fork->path.doubt < doubt)
			return;
	}
	if (r->nr_snapshots < DWU_MAX_SNAPSHOTS &&
	    (path->changed & path->known & ~own || !r->nr_snapshots)) {
		path->snapshot = r->nr_snapshots++;
		path->changed = 0;
		copy_regs(r, r->snapshots[path->snapshot], r->regs);
	}
	fork->path = *path;
	fork->path.pc = pc;
	fork->path.doubt = doubt;
	fork->path.known &= ~path->changed | own;
	fork->sp = r->regs[r->abi->sp];
	fork->fp = r->regs[r->abi->fp];
}

/* Takes up the least doubtful waiting path, and of those the newest. */
bool dwu_paths_resume(struct dwu_code_reader *r, unsigned int max_doubt)
{
	struct dwu_fork *best = NULL;
	unsigned int limit = max_doubt + 1;

	for (unsigned int i = r->nr_waiting; i-- && limit;) {
		if (r->waiting[i].path.doubt < limit) {
			best = &r->waiting[i];
			limit = best->path.doubt;
		}
	}
	if (!best || r->budget <= r->stop_at)
		return false;
	r->now = best->path;
	copy_regs(r, r->regs, r->snapshots[r->now.snapshot]);
	r->regs[r->abi->sp] = best->sp;
	r->regs[r->abi->fp] = best->fp;
	*best = r->waiting[--r->nr_waiting];
	r->budget--;
	return true;
}

/*
 * A call is taken to change only the link and the result. Code that restores SP
 * from another scratch register knows that its callee leaves that one alone.
 */
void dwu_paths_note_call(struct dwu_code_reader *r)
{
	struct dwu_path *path = &r->now;
	union dwu_value sp = r->regs[r->abi->sp];

	path->known &= ~BIT_ULL(r->abi->result);
	if (!path->has_called || (dwu_same_base(sp, path->call_sp) &&
				  sp.offset > path->call_sp.offset)) {
		path->call_sp = sp;
		path->reopened = false;
	}
	path->has_called = true;
	path->after_call = true;
	path->closing = false;
}
