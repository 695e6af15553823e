// SPDX-License-Identifier: GPL-2.0
/*
 * A kprobe shows its handler a PC one byte into the instruction that is yet to
 * run. If that is all of it, as with a push, the next one's rule would be used.
 * Each kind of probe leaves its mark on the stack, next to the registers.
 */
#include "arch/x86/probe.h"

#include <linux/uaccess.h>
#include <asm/text-patching.h>

/* The entry code of #BP copies these, and leaves the originals in place. */
struct trap_words {
	unsigned long orig_ax, ip, cs, flags, sp, ss;
};

/* The code of an optimised probe makes its call within so many bytes. */
#define DETOUR_SIZE 256

/* Once the instruction has run, the copy no longer matches. */
static bool is_breakpoint(const struct pt_regs *regs)
{
	const struct trap_words *original = (const void *)(regs + 1);

	return (unsigned long)(original + 1) == ALIGN_DOWN(regs->sp, 16) &&
	       READ_ONCE_NOCHECK(original->ip) == regs->ip &&
	       READ_ONCE_NOCHECK(original->sp) == regs->sp;
}

/* The probe is a jump to code that pushed @regs, and then made a call. */
static bool is_detour(const struct pt_regs *regs)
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

/* @w has the bounds of the stack that @regs->sp is on. */
bool dwu_x86_is_at_probe(const struct dwu_walk *w, const struct pt_regs *regs)
{
	if ((unsigned long)regs <= w->stack_first || regs->sp > w->stack_last)
		return false;
	if (regs->sp == (unsigned long)(regs + 1))
		return is_detour(regs);
	return is_breakpoint(regs);
}
