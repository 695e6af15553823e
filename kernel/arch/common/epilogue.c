// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a caller by reading the code ahead, up to the function's return, and
 * following what it does to SP, FP and LR. Every path leads to the same frame,
 * so any will do. Whatever is not understood makes a register unknown.
 */
#include "arch/common/link.h"

#define MAX_INSNS 256
#define MAX_SLOTS 4

/**
 * struct machine - the state after the instructions read so far
 * @regs: what is known of the registers
 * @slots: the known values that were stored; an address of 0 is a free slot
 * @stored: a bit, modulo their number, for each word of the stack stored to
 * @branches: likewise for each branch that was passed, to be taken next time
 * @entry: SP and FP where SP was first lowered, if it has not risen since
 * @saved_lr: LR, if it was stored after that: those were a whole prologue
 */
struct machine {
	struct dwu_regs regs;
	struct {
		unsigned long addr, value;
	} slots[MAX_SLOTS];
	u64 stored[2];
	u64 branches;
	struct {
		unsigned long sp, fp;
	} entry;
	unsigned long saved_lr;
};

static bool is_known(const struct machine *m, u8 reg)
{
	return reg != DWU_NO_REG && m->regs.known & BIT_ULL(reg);
}

static unsigned long value_of(const struct machine *m, u8 reg)
{
	return is_known(m, reg) ? m->regs.r[reg] : 0;
}

static void set(struct machine *m, u8 reg, bool known, unsigned long value)
{
	if (reg == DWU_NO_REG)
		return;
	m->regs.r[reg] = value;
	m->regs.known &= ~BIT_ULL(reg);
	m->regs.known |= (u32)known << reg;
}

static void store(struct machine *m, u8 reg, unsigned long addr)
{
	unsigned long word = addr / DWU_LINK_WORD;
	int free = -1;

	m->stored[word / 64 % 2] |= BIT_ULL(word % 64);
	for (int i = 0; i < MAX_SLOTS; i++) {
		if (m->slots[i].addr == addr)
			m->slots[i].addr = 0;
		if (!m->slots[i].addr)
			free = i;
	}
	if (free >= 0 && is_known(m, reg)) {
		m->slots[free].addr = addr;
		m->slots[free].value = m->regs.r[reg];
	}
}

static bool load(struct dwu_walk *w, const struct dwu_view *view,
		 const struct machine *m, unsigned long addr,
		 unsigned long *value)
{
	unsigned long word = addr / DWU_LINK_WORD;

	if (!(m->stored[word / 64 % 2] & BIT_ULL(word % 64)))
		return view->stack(w, addr, DWU_LINK_WORD, value);
	for (int i = 0; i < MAX_SLOTS; i++) {
		if (m->slots[i].addr == addr) {
			*value = m->slots[i].value;
			return addr;
		}
	}
	return false;
}

static void execute(struct dwu_walk *w, const struct dwu_view *view,
		    struct machine *m, const struct dwu_insn *insn)
{
	bool has_base = is_known(m, insn->base);
	unsigned long base = value_of(m, insn->base);
	unsigned long addr = base + insn->offset;

	for (int i = 0; i < 2; i++, addr += DWU_LINK_WORD) {
		unsigned long value = addr;
		u8 reg = insn->regs[i];
		bool known = has_base && insn->op == DWU_OP_ADD;

		if (reg == DWU_NO_REG)
			continue;
		if (insn->op == DWU_OP_STORE) {
			if (has_base)
				store(m, reg, addr);
			continue;
		}
		if (insn->op == DWU_OP_LOAD && has_base &&
		    insn->base == DWU_LINK_SP)
			known = load(w, view, m, addr, &value);
		set(m, reg, known, value);
	}
	if (insn->adjust)
		set(m, insn->base, has_base, base + insn->adjust);
	if (insn->op == DWU_OP_CALL)
		m->regs.known &= BIT_ULL(DWU_LINK_SP) | BIT_ULL(DWU_LINK_FP);
}

/* @sp is what SP was before @insn. */
static void watch_prologue(struct machine *m, const struct dwu_insn *insn,
			   unsigned long sp)
{
	if (m->saved_lr || !is_known(m, DWU_LINK_LR))
		return;
	if (!sp || !is_known(m, DWU_LINK_SP) || m->regs.r[DWU_LINK_SP] > sp) {
		m->entry.sp = 0;
	} else if (m->regs.r[DWU_LINK_SP] < sp && !m->entry.sp) {
		m->entry.sp = sp;
		m->entry.fp = value_of(m, DWU_LINK_FP);
	}
	if (m->entry.sp && insn->op == DWU_OP_STORE &&
	    (insn->regs[0] == DWU_LINK_LR || insn->regs[1] == DWU_LINK_LR))
		m->saved_lr = m->regs.r[DWU_LINK_LR];
}

/* Returns the register that holds the return address, or DWU_NO_REG. */
static u8 run(struct dwu_walk *w, const struct dwu_view *view,
	      struct machine *m)
{
	unsigned long pc = w->at.pc;
	struct dwu_insn insn;

	for (int i = 0; i < MAX_INSNS && dwu_may_decode(w); i++) {
		u64 branch = BIT_ULL(pc / DWU_LINK_INSN_ALIGN % 61);
		unsigned long sp = value_of(m, DWU_LINK_SP);

		if (!dwu_arch_decode(w, view->code, pc, &insn))
			break;
		execute(w, view, m, &insn);
		watch_prologue(m, &insn, sp);

		switch (insn.op) {
		case DWU_OP_RETURN:
			return insn.base;
		case DWU_OP_TAIL_CALL:
			return DWU_LINK_LR;
		case DWU_OP_STOP:
			return DWU_NO_REG;
		case DWU_OP_JUMP:
			pc += insn.offset;
			break;
		case DWU_OP_BRANCH:
			/* Taking turns leads out of loops. */
			pc += m->branches & branch ? insn.offset : insn.size;
			m->branches ^= branch;
			break;
		default:
			pc += insn.size;
		}
	}
	return DWU_NO_REG;
}

/*
 * After a call that never returns comes some other code. LR is unknown then,
 * and stays so unless that code is an epilogue for the very same frame.
 */
bool dwu_by_epilogue(struct dwu_walk *w, const struct dwu_view *view,
		     struct dwu_frame *caller, struct dwu_regs *regs)
{
	struct machine m = {};
	unsigned long lr;
	u8 link;

	if (w->at.sp_is_bound)
		return false;
	set(&m, DWU_LINK_SP, true, w->at.sp);
	set(&m, DWU_LINK_FP, true, w->at.fp);
	if (w->at.exact && dwu_walk_reg(w, DWU_LINK_LR, &lr))
		set(&m, DWU_LINK_LR, true, lr);

	link = run(w, view, &m);
	if (!is_known(&m, link) || !is_known(&m, DWU_LINK_SP)) {
		if (!m.saved_lr)
			return false;
		/* The PC is ahead of the prologue, which tells as much. */
		link = DWU_LINK_LR;
		set(&m, DWU_LINK_LR, true, m.saved_lr);
		set(&m, DWU_LINK_SP, true, m.entry.sp);
		set(&m, DWU_LINK_FP, true, m.entry.fp);
	}
	*caller = (struct dwu_frame){
		.pc = m.regs.r[link],
		.sp = m.regs.r[DWU_LINK_SP],
		.fp = value_of(&m, DWU_LINK_FP),
		/* ftrace returns into a function that has yet to save LR. */
		.exact = link != DWU_LINK_LR,
		.source = DWU_FROM_FALLBACK,
	};
	if (!dwu_check_return(w, view, caller))
		return false;
	if (caller->exact) {
		regs->r[DWU_LINK_LR] = m.regs.r[DWU_LINK_LR];
		regs->known = m.regs.known & BIT_ULL(DWU_LINK_LR);
	}
	return true;
}

/*
 * A tracer's trampoline asks where to return, so reading it gives only the SP
 * that it returns with. Returns that, or 0 for any other code.
 */
unsigned long dwu_trampoline_sp(struct dwu_walk *w, const struct dwu_view *view)
{
	struct machine m = {};
	u8 link;

	set(&m, DWU_LINK_SP, !w->at.sp_is_bound, w->at.sp);
	link = run(w, view, &m);
	if (link == DWU_NO_REG || is_known(&m, link))
		return 0;
	return value_of(&m, DWU_LINK_SP);
}
