// SPDX-License-Identifier: GPL-2.0
/*
 * A kprobe shows its handler a PC one byte into the instruction that is yet to
 * run. If that is all of it, as with a push, the next one's rule would be used.
 * Each kind of probe leaves its mark on the stack, next to the registers.
 */
#include "arch/x86/probe.h"

#include <linux/uaccess.h>
#include <asm/text-patching.h>

/* The code of an optimised probe makes its call within so many bytes. */
#define DETOUR_SIZE 256

/* The probe is a jump to code that pushed @regs, and then made a call. */
bool dwu_x86_is_detour(const struct pt_regs *regs)
{
	unsigned long ra = READ_ONCE_NOCHECK(((unsigned long *)regs)[-1]);
	unsigned long probe = regs->ip - INT3_INSN_SIZE;
	struct {
		u8 opcode;
		s32 distance;
	} __packed jump;

	return ra >= MODULES_VADDR &&
	       !copy_from_kernel_nofault(&jump, (void *)probe, sizeof(jump)) &&
	       jump.opcode == JMP32_INSN_OPCODE &&
	       ra - (probe + sizeof(jump) + jump.distance) < DETOUR_SIZE;
}

/* Once the probed instruction has run, the PC has moved on from the breakpoint. */
bool dwu_x86_follows_int3(const struct pt_regs *regs)
{
	u8 opcode;

	return !copy_from_kernel_nofault(&opcode,
					 (void *)regs->ip - INT3_INSN_SIZE,
					 sizeof(opcode)) &&
	       opcode == INT3_INSN_OPCODE;
}
