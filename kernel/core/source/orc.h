/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds CFI against ORC. objtool reads the instructions, so it sees what inline
 * assembly does to the stack, and the compiler does not. The module and the
 * tool each decode ORC themselves: its format changes between kernels.
 */
#ifndef DWU_ORC_H
#define DWU_ORC_H

#include "core/rule.h"

enum dwu_orc_base {
	DWU_ORC_UNKNOWN, /* unreachable code, or a base that we do not compare */
	DWU_ORC_SP, /* CFA = rsp + offset */
	DWU_ORC_BP, /* CFA = rbp + offset */
	DWU_ORC_SWITCHED, /* CFA = *rsp + offset: this is another stack */
	DWU_ORC_NOT_CALLED, /* an exception frame, or the end of the stack */
};

static inline bool dwu_orc_contradicts(const struct dwu_cfa *cfa,
				       enum dwu_orc_base base, int offset)
{
	u8 reg = base == DWU_ORC_SP ? dwu_abi_x86.sp : dwu_abi_x86.fp;

	if (base != DWU_ORC_SP && base != DWU_ORC_BP)
		return base != DWU_ORC_UNKNOWN;
	/* With different registers, both may be right. */
	return cfa->how == DWU_IN_REGISTER && cfa->reg == reg &&
	       cfa->offset != offset;
}

#endif /* DWU_ORC_H */
