/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_RUNTIMES_H
#define DWU_RUNTIMES_H

#include "core/isa/insn.h"

int dwu_interpreter_sp_slot(const struct dwu_abi *abi, struct dwu_text *text,
			    unsigned long pc);
bool dwu_is_interpreter_return(const struct dwu_abi *abi, struct dwu_text *text,
			       unsigned long ra);
bool dwu_is_goroutine_exit(const struct dwu_abi *abi, struct dwu_text *text,
			   unsigned long ra);
bool dwu_is_preemption(const struct dwu_abi *abi, struct dwu_text *text,
		       unsigned long addr);
bool dwu_is_after_clone(const struct dwu_abi *abi, struct dwu_text *text,
			unsigned long pc);
bool dwu_is_outermost(const struct dwu_abi *abi, struct dwu_text *text,
		      unsigned long ra);

#endif /* DWU_RUNTIMES_H */
