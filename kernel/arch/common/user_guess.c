// SPDX-License-Identifier: GPL-2.0
/* User frames with no CFI: signal frames, PLTs, the vDSO, assembly and JITs. */
#include "arch/common/link.h"

/* Reading the code of each of a JIT's many frames would cost too much. */
#define MAX_FRAMES_READ 8

static bool guess(struct dwu_walk *w, const struct dwu_view *view,
		  struct dwu_frame *caller, struct dwu_regs *regs)
{
	if (dwu_by_epilogue(w, view, caller, regs))
		return true;
	if (!DWU_LINK_HAS_RECORDS && dwu_arch_by_prologue(w, view, caller))
		return true;
	return dwu_by_link_register(w, view, caller);
}

enum dwu_end dwu_arch_user_guess(struct dwu_walk *w, struct dwu_frame *caller,
				 struct dwu_regs *regs)
{
	const struct dwu_view view = {
		.code = w->ops->read,
		.stack = w->ops->read,
		.find = w->ops->find,
	};
	bool has_cfi = dwu_cached_kind(w->rule) < DWU_RULE_NO_CFI;
	bool in_chain = DWU_LINK_HAS_RECORDS && !w->at.exact &&
			w->at.source == DWU_FROM_FALLBACK;
	bool read_code = !in_chain || w->nr_frames < MAX_FRAMES_READ;

	if (dwu_arch_by_signal_frame(w, caller, regs) ||
	    (!has_cfi && read_code && guess(w, &view, caller, regs)))
		return DWU_GOING;
	if (!has_cfi && in_chain && !w->at.fp)
		return DWU_END_COMPLETE;
	return dwu_by_record(w, &view, caller) ? DWU_GOING : DWU_END_NO_CFI;
}
