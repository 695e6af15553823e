/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table holds an ORC entry that is no plain rule as a gap. For the common
 * ones, the gap's hint says how to take the step without the kernel's unwinder.
 */
#ifndef DWU_X86_ORC_HINT_H
#define DWU_X86_ORC_HINT_H

#include <linux/types.h>

/* A is @sp_words and B is @bp_words, in bytes. */
enum dwu_hint_kind {
	DWU_HINT_NONE,
	DWU_HINT_EXCEPTION, /* a struct pt_regs at rsp + A */
	DWU_HINT_OTHER_STACK, /* CFA = *rsp + A; rbp = *(CFA - B), if B */
};

union dwu_hint {
	struct {
		s16 sp_words : 9;
		u16 bp_words : 5;
		u16 kind : 2;
	};
	u16 bits;
};

#endif /* DWU_X86_ORC_HINT_H */
