// SPDX-License-Identifier: GPL-2.0
/* Not reached, as every user walk has a reader. ustack/uwalk.c still names it. */
#include "core/walk/walk.h"

enum dwu_end dwu_arch_user_guess(struct dwu_walk *w, struct dwu_frame *caller,
				 struct dwu_regs *regs);

enum dwu_end dwu_arch_user_guess(struct dwu_walk *w, struct dwu_frame *caller,
				 struct dwu_regs *regs)
{
	return DWU_END_NO_CFI;
}
