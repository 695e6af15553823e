/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_ISA_X86_H
#define DWU_ISA_X86_H

#include "core/isa/insn.h"

/* DWARF's numbers, which are not those in instructions. */
enum {
	DWU_RAX,
	DWU_RDX,
	DWU_RCX,
	DWU_RBX,
	DWU_RSI,
	DWU_RDI,
	DWU_RBP,
	DWU_RSP,
};

static __always_inline s32 dwu_x86_le32(const u8 *p)
{
	return p[0] | p[1] << 8 | p[2] << 16 | (u32)p[3] << 24;
}

bool dwu_x86_decode(struct dwu_text *text, unsigned long pc,
		    struct dwu_insn *insn);
unsigned long dwu_x86_find_prologue(struct dwu_text *text, unsigned long low,
				    unsigned long high, bool only_large);

#endif /* DWU_ISA_X86_H */
