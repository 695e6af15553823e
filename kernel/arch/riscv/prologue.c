// SPDX-License-Identifier: GPL-2.0
/*
 * A function that is long, or never returns, has no epilogue within reach, and
 * on RISC-V no frame record either. Much of the C library is like that.
 */
#include "arch/common/link.h"

#define MAX_FUNCTION_SIZE (16 << 10)
#define BYTES_PER_STEP 16
#define MAX_PROLOGUE_INSNS 32

/* Offsets from the CFA; 0 for what was not seen. */
struct prologue {
	long sp;
	long ra_slot;
	long fp_slot;
	bool sets_fp;
	bool loses_sp;
};

static bool moves_sp(const struct dwu_insn *insn)
{
	return insn->op == DWU_OP_ADD && insn->regs[0] == DWU_LINK_SP &&
	       insn->base == DWU_LINK_SP;
}

/* Does what begins at @pc save the return address, or run on up to @end? */
static bool read_prologue(struct dwu_walk *w, const struct dwu_view *view,
			  unsigned long pc, unsigned long end,
			  struct prologue *p)
{
	struct dwu_insn insn;

	*p = (struct prologue){};
	for (int i = 0; i < MAX_PROLOGUE_INSNS && pc < end;
	     i++, pc += insn.size) {
		if (!dwu_may_decode(w) ||
		    !dwu_arch_decode(w, view->code, pc, &insn) ||
		    insn.op >= DWU_OP_JUMP ||
		    (moves_sp(&insn) && insn.offset > 0))
			break;

		if (moves_sp(&insn)) {
			p->sp += insn.offset;
		} else if (insn.op == DWU_OP_STORE) {
			if (insn.base != DWU_LINK_SP)
				continue;
			if (insn.regs[0] == DWU_LINK_LR && !p->ra_slot)
				p->ra_slot = p->sp + insn.offset;
			if (insn.regs[0] == DWU_LINK_FP && !p->fp_slot)
				p->fp_slot = p->sp + insn.offset;
		} else if (insn.regs[0] == DWU_LINK_SP) {
			p->loses_sp = true;
		} else if (insn.op == DWU_OP_ADD && insn.base == DWU_LINK_SP) {
			p->sets_fp |= insn.regs[0] == DWU_LINK_FP &&
				      !(p->sp + insn.offset);
		}
	}
	return p->ra_slot || pc == end;
}

/* The first halves of c.addi16sp, c.addi and addi, where they lower SP. */
static bool may_lower_sp(u16 parcel)
{
	return (parcel & 0xff83) == 0x7101 || (parcel & 0xff83) == 0x1101 ||
	       parcel == 0x0113;
}

/* Returns where the nearest prologue before @end begins, or 0. */
static unsigned long find_prologue(struct dwu_walk *w,
				   const struct dwu_view *view,
				   unsigned long end, struct prologue *p)
{
	unsigned long pc = end & ~1UL, word = 0;
	struct dwu_insn insn;

	for (int back = 0; back < MAX_FUNCTION_SIZE; back += 2) {
		pc -= 2;
		if ((!(back % BYTES_PER_STEP) && !dwu_may_decode(w)) ||
		    ((pc % 4 || !back) && !view->code(w, pc & ~3UL, 4, &word)))
			break;
		if (may_lower_sp(word >> pc % 4 * 8) &&
		    dwu_arch_decode(w, view->code, pc, &insn) &&
		    moves_sp(&insn) && insn.offset < 0 &&
		    read_prologue(w, view, pc, end, p))
			return pc;
	}
	return 0;
}

/* Did the call before @lr enter a function between @start and the PC? */
static bool is_in_leaf(struct dwu_walk *w, const struct dwu_view *view,
		       unsigned long start, unsigned long lr)
{
	struct dwu_insn insn;

	return dwu_arch_decode(w, view->code, lr - 4, &insn) &&
	       insn.op == DWU_OP_CALL && insn.offset &&
	       lr - 4 + insn.offset - start - 1 < w->at.pc - start;
}

bool dwu_arch_by_prologue(struct dwu_walk *w, const struct dwu_view *view,
			  struct dwu_frame *caller)
{
	struct prologue p, other;
	unsigned long start = find_prologue(w, view, w->at.pc, &p), cfa, lr = 0;

	if (!start || (w->at.exact && !dwu_walk_reg(w, DWU_LINK_LR, &lr)))
		return false;
	/* A leaf needs no prologue, and then the nearest is another's. */
	if (lr && is_in_leaf(w, view, start, lr))
		p = (struct prologue){};
	if (!p.sets_fp && (p.loses_sp || w->at.sp_is_bound))
		return false;

	cfa = p.sets_fp ? w->at.fp : w->at.sp - p.sp;
	*caller = (struct dwu_frame){
		.pc = lr,
		.sp = cfa,
		.fp = w->at.fp,
		.source = DWU_FROM_FALLBACK,
	};
	if ((p.ra_slot &&
	     !view->stack(w, cfa + p.ra_slot, DWU_LINK_WORD, &caller->pc)) ||
	    (p.fp_slot &&
	     !view->stack(w, cfa + p.fp_slot, DWU_LINK_WORD, &caller->fp)))
		return false;

	/* LR is what the prologue saved, or is from a call in this function. */
	if (w->at.exact && lr != caller->pc &&
	    find_prologue(w, view, lr, &other) != start)
		return false;
	return dwu_check_return(w, view, caller);
}
