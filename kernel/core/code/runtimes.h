/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_RUNTIMES_H
#define DWU_RUNTIMES_H

#include "core/isa/insn.h"

int dwu_interpreter_sp_slot(const struct dwu_abi *abi, struct dwu_text *text,
			    unsigned long pc);
bool dwu_is_interpreter_return(const struct dwu_abi *abi, struct dwu_text *text,
			       unsigned long ra);
bool dwu_is_go_scheduler(const struct dwu_abi *abi, struct dwu_text *text,
			 unsigned long ra);
bool dwu_is_outermost(const struct dwu_abi *abi, struct dwu_text *text,
		      unsigned long pc, bool exact);

#endif /* DWU_RUNTIMES_H */
