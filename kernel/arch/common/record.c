// SPDX-License-Identifier: GPL-2.0
/* Callers that are found in a frame record, or in the link register. */
#include "arch/common/link.h"

#define RECORD_SIZE (2 * DWU_LINK_WORD)
#define MAX_FRAME_SIZE (1 << 20)
/* Just below SP are frames that have returned. Go keeps its record closer. */
#define DEAD_ZONE 256

struct record {
	unsigned long fp;
	unsigned long ra;
};

/* Code that cannot be read gets the benefit of the doubt. */
bool dwu_follows_call(struct dwu_walk *w, const struct dwu_view *view,
		      unsigned long pc)
{
	struct dwu_insn insn;

	if (pc % DWU_LINK_INSN_ALIGN)
		return false;
	for (int size = 4; size; size -= DWU_LINK_INSN_ALIGN)
		if (!dwu_arch_decode(w, view->code, pc - size, &insn) ||
		    (insn.op == DWU_OP_CALL && insn.size == size))
			return true;
	return false;
}

/* Returns @caller's rule, or NULL if no function can return there. */
const struct dwu_rule *dwu_check_return(struct dwu_walk *w,
					const struct dwu_view *view,
					struct dwu_frame *caller)
{
	const struct dwu_rule *rule = view->find(w, caller).rule;

	if (rule && (dwu_follows_call(w, view, caller->pc) ||
		     dwu_arch_is_sigreturn(w, caller->pc)))
		return rule;
	return NULL;
}

/**
 * dwu_refine_sp() - make the most of a caller whose SP is only a lower bound
 * @w: the walk, which found @rule
 * @rule: @caller's
 * @caller: the frame
 *
 * An arm64 frame record may lie anywhere in its frame, so it does not tell
 * where the next frame begins. But the caller's FP points at its own record,
 * and its rule says how far that is from its SP.
 */
void dwu_refine_sp(struct dwu_walk *w, const struct dwu_rule *rule,
		   struct dwu_frame *caller)
{
	const struct dwu_save *save;
	long fp_offset = 0, ra_offset = 0;
	unsigned long sp;

	caller->sp_is_bound = true;
	if (rule->kind > DWU_RULE_GENERAL || rule->cfa_is_expr)
		return;
	if (rule->cfa_reg == DWU_LINK_FP)
		caller->sp_is_bound = false;
	if (rule->cfa_reg != DWU_LINK_SP || !DWU_LINK_HAS_RECORDS)
		return;

	dwu_for_each_save(save, w->ops->find(w, caller).table, rule) {
		if (save->how == DWU_AT_OFFSET && save->column == DWU_LINK_FP)
			fp_offset = save->value;
		if (save->how == DWU_AT_OFFSET && save->column == DWU_COLUMN_RA)
			ra_offset = save->value;
	}
	sp = caller->fp - fp_offset - rule->cfa_offset;
	if (fp_offset && ra_offset == fp_offset + DWU_LINK_WORD &&
	    sp - caller->sp < MAX_FRAME_SIZE) {
		caller->sp = sp;
		caller->sp_is_bound = false;
	}
}

static bool read_record(struct dwu_walk *w, const struct dwu_view *view,
			struct record *record)
{
	unsigned long addr = w->at.fp + DWU_LINK_RECORD;

	return !(addr % DWU_LINK_WORD) &&
	       w->at.sp - RECORD_SIZE - addr - 1 >= DEAD_ZONE &&
	       view->stack(w, addr, DWU_LINK_WORD, &record->fp) &&
	       view->stack(w, addr + DWU_LINK_WORD, DWU_LINK_WORD, &record->ra);
}

static bool is_near_above(unsigned long addr, unsigned long base)
{
	return addr - base - 1 < MAX_FRAME_SIZE;
}

bool dwu_by_record(struct dwu_walk *w, const struct dwu_view *view,
		   struct dwu_frame *caller)
{
	unsigned long fp = w->at.fp;
	const struct dwu_rule *rule;
	struct record record;

	if (!read_record(w, view, &record) || record.fp == fp)
		return false;
	*caller = (struct dwu_frame){
		.pc = record.ra,
		.sp = fp + DWU_LINK_RECORD + RECORD_SIZE,
		.fp = record.fp,
		.source = DWU_FROM_FALLBACK,
	};
	/* A RISC-V leaf saves FP alone, in the place of the return address. */
	if (DWU_LINK_RECORD && w->at.exact && is_near_above(record.ra, fp) &&
	    !view->find(w, caller).rule) {
		caller->fp = record.ra;
		return dwu_walk_reg(w, DWU_LINK_LR, &caller->pc) &&
		       dwu_check_return(w, view, caller);
	}

	/* Runtimes make frames that no call made, so a whole chain will do. */
	if (is_near_above(fp, w->at.sp - RECORD_SIZE - 1) &&
	    (!record.fp || is_near_above(record.fp, fp)))
		rule = view->find(w, caller).rule;
	else
		rule = dwu_check_return(w, view, caller);

	/* Where FP points past the record, that is the top of the frame. */
	if (rule && !DWU_LINK_RECORD)
		dwu_refine_sp(w, rule, caller);
	return rule;
}

/*
 * A function that has made a call has an address of its own in LR. So if LR
 * leads to code with CFI, which this has not, it still leads to the caller.
 */
bool dwu_by_link_register(struct dwu_walk *w, const struct dwu_view *view,
			  struct dwu_frame *caller)
{
	const struct dwu_rule *rule;
	struct record record;
	unsigned long lr;

	if (!w->at.exact || !dwu_walk_reg(w, DWU_LINK_LR, &lr) ||
	    (read_record(w, view, &record) && record.ra == lr))
		return false;

	*caller = (struct dwu_frame){
		.pc = lr,
		.sp = w->at.sp,
		.fp = w->at.fp,
		.source = DWU_FROM_FALLBACK,
	};
	rule = dwu_check_return(w, view, caller);
	if (!rule || rule->kind >= DWU_RULE_NO_CFI)
		return false;
	dwu_refine_sp(w, rule, caller);
	return true;
}
