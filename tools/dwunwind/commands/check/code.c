// SPDX-License-Identifier: GPL-2.0
/*
 * check --code: holds CFI against the instructions that it describes.
 *
 * The check is inductive. Take an instruction's rule as true, and work out what
 * the instruction does: the result must agree with the rule wherever it can go
 * next, and a return must find the frame empty. So each instruction is decoded
 * once, a finding names the one at fault, and a call need not be known to return.
 */
#include "judge.h"

/* mov.w and mov.l, from an address relative to the PC */
#define SH_LOAD_WORD 0x9
#define SH_LOAD_LONG 0xd

/**
 * struct progress - how far an FDE has been checked
 * @seen: a bit for each of its bytes that needs no checking any more
 * @reported: a bit for each kind of finding that it has had
 * @has_switch: it has an indirect jump, so direct ones do not reach all of it
 */
struct progress {
	u8 *seen;
	u8 reported;
	bool has_switch;
};

/**
 * struct pass - the check of one section of CFI
 * @now: the instruction that is being checked
 * @fdes: its sound FDEs
 * @table: its rules
 * @text: the file's code
 * @progress: for each of @fdes
 * @waiting: addresses at which a run is still to begin
 * @nr_waiting: their number
 */
struct pass {
	struct judge now;
	const struct fde_list *fdes;
	struct dwu_table *table;
	struct dwu_text text;
	struct progress *progress;
	u64 *waiting;
	size_t nr_waiting;
};

static const struct fde_entry *fde_at(const struct pass *p, u64 addr)
{
	size_t rank = array_rank(p->fdes->items, p->fdes->count, start, addr);

	return rank && addr < p->fdes->items[rank - 1].end ?
		       &p->fdes->items[rank - 1] :
		       NULL;
}

static bool claim_at(const struct pass *p, u64 addr, struct claim *claim)
{
	const struct dwu_span *span = cfi_span_at(p->now.cfi, addr);

	return span &&
	       claim_read(claim, p->table,
			  dwu_table_lookup(p->table,
					   addr - span->addr + span->offset));
}

static struct progress *progress(const struct pass *p)
{
	return &p->progress[p->now.fde - p->fdes->items];
}

static void visit_later(struct pass *p, u64 addr)
{
	*array_add(p->waiting, p->nr_waiting) = addr;
}

/* @addr is in the current FDE. */
static bool was_visited(const struct pass *p, u64 addr)
{
	u64 bit = addr - p->now.fde->start;

	return progress(p)->seen[bit / 8] >> bit % 8 & 1;
}

/* Marks @addr as visited, and returns false if it was before. */
static bool first_visit(struct pass *p, u64 addr)
{
	u64 bit = addr - p->now.fde->start;
	bool first = !was_visited(p, addr);

	progress(p)->seen[bit / 8] |= 1 << bit % 8;
	return first;
}

/* Forgets all but what the rule of the current instruction says. */
static void restart(const struct pass *p, struct effects *e)
{
	memset(e->regs, 0, sizeof(e->regs));
	e->abi = p->table->abi;
	e->nr_slots = 0;
	e->all_slots = false;
	effects_assume(e, &p->now.claim);
}

static void run_delay_slot(struct pass *p, struct effects *e,
			   const struct dwu_insn *insn)
{
	struct dwu_insn delayed;

	if (insn->delay &&
	    e->abi->decode(&p->text, p->now.at + insn->size, &delayed))
		effects_run(e, &delayed);
}

/* In an object, a jump to another section has yet to be given its distance. */
static bool has_target(const struct pass *p, const struct dwu_insn *insn)
{
	return insn->offset &&
	       (p->now.report->binary->file.header.e_type != ET_REL ||
		insn->offset != insn->size);
}

/*
 * A jump may close a loop that moves SP, as a stack probe does. What one round
 * did says nothing of the rest, so only the rules at the two ends are compared.
 */
static void check_jump(struct pass *p, const struct dwu_insn *insn)
{
	u64 target = p->now.at + insn->offset;
	const struct fde_entry *fde = fde_at(p, target);
	struct claim claim;
	struct effects e;

	/*
	 * A compiler labels code that cannot be reached, but emits none. At the
	 * end of a function, or of its cold part, that label is the next one's.
	 */
	if (!fde || (target == fde->start && insn->op == DWU_OP_BRANCH) ||
	    !claim_at(p, target, &claim))
		return;
	restart(p, &e);
	effects_run(&e, insn);
	run_delay_slot(p, &e, insn);
	judge_rule(&p->now, &e, &claim, "where this jumps to");
}

/* A call may not return. Then padding, and an unrelated block, may follow it. */
static void visit_after_call(struct pass *p, u64 addr)
{
	struct dwu_insn insn;

	while (addr < p->now.fde->end &&
	       p->table->abi->decode(&p->text, addr, &insn) &&
	       insn.op == DWU_OP_PADDING && first_visit(p, addr))
		addr += insn.size;
	if (addr < p->now.fde->end)
		visit_later(p, addr);
}

static bool decode(struct pass *p, struct dwu_insn *insn)
{
	const struct dwu_abi *abi = p->table->abi;

	if (!abi->decode(&p->text, p->now.at, insn))
		return false;
	/* A call of the next instruction only fetches the PC. */
	if (insn->op == DWU_OP_CALL && insn->offset == insn->size &&
	    has_target(p, insn)) {
		insn->op = DWU_OP_OTHER;
		insn->base = abi->sp;
		insn->moved = abi->sp;
		insn->adjust = -pushed_by_call(abi);
	}
	return true;
}

static void check_insn(struct pass *p, struct effects *e,
		       const struct dwu_insn *insn)
{
	if (insn->op == DWU_OP_BRANCH || insn->op == DWU_OP_JUMP) {
		if (has_target(p, insn))
			check_jump(p, insn);
		if (insn->offset < 0)
			restart(p, e);
	}
	if (insn->op <= DWU_OP_BRANCH)
		effects_run(e, insn);
	run_delay_slot(p, e, insn);
	if (insn->op == DWU_OP_CALL)
		judge_call(&p->now, insn);
	if (insn->op == DWU_OP_RETURN)
		judge_return(&p->now, e);
}

/* Only a function's start has a frame in which nothing can have been saved. */
static bool is_entry(const struct pass *p)
{
	const struct dwu_rule *rule = p->now.claim.rule;
	const struct dwu_abi *abi = p->table->abi;

	return p->now.at == p->now.fde->start && !rule->cfa_is_expr &&
	       rule->cfa_reg == abi->sp &&
	       rule->cfa_offset == pushed_by_call(abi);
}

/* Checks from @start on, for as long as each instruction leads to the next. */
static void run(struct pass *p, u64 start)
{
	struct dwu_insn insn;
	struct claim next;
	struct effects e;
	bool described;

	p->now.at = start;
	p->now.fde = fde_at(p, start);
	if (!p->now.fde)
		return;
	p->now.reported = &progress(p)->reported;
	described = claim_at(p, start, &p->now.claim);
	if (described) {
		restart(p, &e);
		e.all_slots = is_entry(p);
	}

	while (first_visit(p, p->now.at) && decode(p, &insn)) {
		u64 after = p->now.at + insn.size + insn.delay;
		bool sound;

		if (described)
			check_insn(p, &e, &insn);
		if (insn.op >= DWU_OP_BRANCH && insn.op <= DWU_OP_CALL &&
		    has_target(p, &insn))
			visit_later(p, p->now.at + insn.offset);
		if (insn.op == DWU_OP_CALL)
			visit_after_call(p, after);
		if (insn.op == DWU_OP_SWITCH || insn.op == DWU_OP_INDIRECT)
			progress(p)->has_switch = true;
		if (insn.op > DWU_OP_BRANCH || after >= p->now.fde->end)
			return;

		sound = described;
		described = claim_at(p, after, &next);
		if (described) {
			/* Padding may never run, as before a landing pad. */
			sound = sound &&
				(insn.op != DWU_OP_PADDING ||
				 next.rule == p->now.claim.rule) &&
				judge_rule(&p->now, &e, &next,
					   "after this instruction");
			p->now.claim = next;
			if (sound)
				effects_assume(&e, &next);
			else
				restart(p, &e);
		}
		p->now.at = after;
	}
}

static void run_from(struct pass *p, u64 start)
{
	for (run(p, start); p->nr_waiting;)
		run(p, p->waiting[--p->nr_waiting]);
}

/* A function with a switch is a compiler's, and so has no data among its code. */
static void run_cases(struct pass *p, const struct fde_entry *fde)
{
	const struct dwu_abi *abi = p->table->abi;
	struct dwu_insn insn;

	/* SuperH is the exception, with its constants and tables. */
	if (abi == &dwu_abi_sh)
		return;
	for (u64 addr = fde->start;
	     addr < fde->end && abi->decode(&p->text, addr, &insn);
	     addr += insn.size)
		if (insn.op != DWU_OP_PADDING)
			run_from(p, addr);
}

/*
 * SuperH keeps constants among its code, even right after a call that does not
 * return. Each comes after the instruction that loads it.
 */
static void skip_sh_constants(struct pass *p, const struct fde_entry *fde)
{
	p->now.fde = fde;
	for (u64 addr = fde->start; addr < fde->end; addr += 2) {
		const u8 *code = dwu_text_at(&p->text, addr, 2);
		u8 opcode, distance;
		u64 first, end;

		if (!code || was_visited(p, addr))
			continue;
		opcode = code[!p->text.big_endian] >> 4;
		distance = code[p->text.big_endian];
		if (opcode == SH_LOAD_WORD)
			first = addr + 4 + 2 * distance;
		else if (opcode == SH_LOAD_LONG)
			first = (addr & ~3ULL) + 4 + 4 * distance;
		else
			continue;
		end = min(first + (opcode == SH_LOAD_WORD ? 2 : 4), fde->end);
		for (; first < end; first += 2)
			first_visit(p, first);
	}
}

void check_code(struct report *report, const struct cfi *cfi,
		const struct fde_list *sound)
{
	struct binary *b = report->binary;
	struct dwu_job job = binary_job(b, cfi);
	struct pass p = { { report, cfi }, sound, .text = binary_text(b) };

	/* The rules as they were written. check_tables() reports any failure. */
	job.no_red_zone = false;
	job.partial = true;
	if (dwu_compile(&job, &p.table))
		return;
	p.progress = xcalloc(sound->count, sizeof(*p.progress));
	for (size_t i = 0; i < sound->count; i++) {
		const struct fde_entry *fde = &sound->items[i];

		p.progress[i].seen =
			xcalloc((fde->end - fde->start) / 8 + 1, 1);
		if (b->file.abi == &dwu_abi_sh)
			skip_sh_constants(&p, fde);
	}
	for (size_t i = 0; i < sound->count; i++) {
		run_from(&p, sound->items[i].start);
		if (p.progress[i].has_switch)
			run_cases(&p, &sound->items[i]);
	}
	for (size_t i = 0; i < sound->count; i++)
		free(p.progress[i].seen);
	free(p.progress);
	free(p.waiting);
	dwu_table_free(p.table);
}
