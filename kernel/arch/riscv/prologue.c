// SPDX-License-Identifier: GPL-2.0
/*
 * A function that never returns has no epilogue to read, and on RISC-V no frame
 * record either. The C library has several, and CFI for few of its functions.
 */
#include "arch/link/link.h"

#define MAX_FUNCTION_SIZE 2048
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

/* Returns true if what begins at @pc saves the return address. */
static bool read_prologue(struct dwu_walk *w, const struct dwu_view *view,
			  unsigned long pc, struct prologue *p)
{
	struct dwu_insn insn;

	*p = (struct prologue){};
	for (int i = 0; i < MAX_PROLOGUE_INSNS && pc < w->at.pc;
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
	return p->ra_slot;
}

/* Returns where the nearest prologue before the PC begins, or 0. */
static unsigned long find_prologue(struct dwu_walk *w,
				   const struct dwu_view *view,
				   struct prologue *p)
{
	struct dwu_insn insn;

	for (int back = 2; back <= MAX_FUNCTION_SIZE; back += 2) {
		unsigned long pc = w->at.pc - back;

		if (!dwu_may_decode(w) ||
		    !dwu_arch_decode(w, view->code, pc, &insn))
			break;
		if (moves_sp(&insn) && insn.offset < 0 &&
		    read_prologue(w, view, pc, p))
			return pc;
	}
	return 0;
}

/*
 * A leaf has no prologue, and the nearest is another function's. If it is this
 * one's, LR is what it saved, or else the return address of a call in it.
 */
static bool agrees_with_lr(struct dwu_walk *w, unsigned long start,
			   unsigned long ra)
{
	unsigned long lr;

	return dwu_walk_reg(w, DWU_LINK_LR, &lr) &&
	       (lr == ra || lr - start <= w->at.pc - start);
}

bool dwu_arch_by_prologue(struct dwu_walk *w, const struct dwu_view *view,
			  struct dwu_frame *caller)
{
	struct prologue p;
	unsigned long start = find_prologue(w, view, &p), cfa;

	if (!start || (!p.sets_fp && (p.loses_sp || w->at.sp_is_bound)))
		return false;
	cfa = p.sets_fp ? w->at.fp : w->at.sp - p.sp;
	*caller = (struct dwu_frame){
		.sp = cfa,
		.fp = w->at.fp,
		.source = DWU_FROM_FALLBACK,
	};
	return view->stack(w, cfa + p.ra_slot, DWU_LINK_WORD, &caller->pc) &&
	       (!p.fp_slot ||
		view->stack(w, cfa + p.fp_slot, DWU_LINK_WORD, &caller->fp)) &&
	       (!w->at.exact || agrees_with_lr(w, start, caller->pc)) &&
	       dwu_check_return(w, view, caller);
}
