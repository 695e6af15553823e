// SPDX-License-Identifier: GPL-2.0
/* Reads ahead in code that has no CFI, to where it returns. */
#include "insn.h"

#include <linux/hash.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#define INSN_SIZE 2
#define MAX_PATHS 8
#define MAX_PATH_INSNS 192

/* The two register fields, by the manual's names. */
#define RN(insn) ((insn) >> 8 & 15)
#define RM(insn) ((insn) >> 4 & 15)

#define IS_ADD_IMM(insn) (((insn)&0xf000) == 0x7000) /* add #imm,Rn */
#define IS_POP(insn) (((insn)&0xf0ff) == 0x60f6) /* mov.l @r15+,Rn */
#define IS_POP_PR(insn) ((insn) == 0x4f26) /* lds.l @r15+,pr */
#define IS_PUSH(insn) (((insn)&0xff0f) == 0x2f06) /* mov.l Rm,@-r15 */

#define IS_BRA(insn) (((insn)&0xf000) == 0xa000)
#define IS_BRAF(insn) (((insn)&0xf0ff) == 0x0023)
#define IS_BSR(insn) (((insn)&0xf000) == 0xb000)
#define IS_BSRF(insn) (((insn)&0xf0ff) == 0x0003)
#define IS_BT_BF(insn) (((insn)&0xf900) == 0x8900)
#define BT_BF_HAS_SLOT 0x0400
#define IS_JMP(insn) (((insn)&0xf0ff) == 0x402b)
#define IS_JSR(insn) (((insn)&0xf0ff) == 0x400b)
#define IS_RTE(insn) ((insn) == 0x002b)
#define IS_RTS(insn) ((insn) == 0x000b)
#define IS_TRAPA(insn) (((insn)&0xff00) == 0xc300)
/* lds Rm,pr and lds.l @Rm+,pr */
#define IS_LOAD_PR(insn) \
	(((insn)&0xf0ff) == 0x402a || ((insn)&0xf0ff) == 0x4026)

static bool fetch(unsigned long pc, u16 *insn)
{
	return IS_ALIGNED(pc, INSN_SIZE) && kernel_text_address(pc) &&
	       !get_kernel_nofault(*insn, (u16 *)pc);
}

static bool pop(struct dwu_regs *regs, unsigned int reg)
{
	unsigned long sp = regs->r[DWU_SH_SP];

	if (!IS_ALIGNED(sp, sizeof(long)) || !object_is_on_stack((void *)sp))
		return false;
	regs->r[DWU_SH_SP] += sizeof(long);
	regs->r[reg] = *(unsigned long *)sp;
	return true;
}

/* Takes @insn's effect if it is a push, a pop or a constant added to SP. */
static bool run_stack_op(u16 insn, struct dwu_regs *regs)
{
	if (IS_POP(insn))
		return pop(regs, RN(insn));
	if (IS_POP_PR(insn))
		return pop(regs, DWU_SH_PR);
	if (IS_PUSH(insn))
		regs->r[DWU_SH_SP] -= sizeof(long);
	else if (IS_ADD_IMM(insn) && RN(insn) == DWU_SH_SP)
		regs->r[DWU_SH_SP] += (s8)insn;
	else
		return false;
	return true;
}

static bool is_call(u16 insn)
{
	return IS_JSR(insn) || IS_BSR(insn) || IS_BSRF(insn) || IS_JMP(insn);
}

/* Errs towards yes: it does not ask whether Rn is written or only read. */
static bool may_change_frame(u16 insn)
{
	switch (insn >> 12) {
	case 0x8: /* these name R0, or no register */
	case 0xc:
		return IS_TRAPA(insn);
	case 0x6: /* may increment Rm */
		return RN(insn) >= DWU_SH_FP || RM(insn) >= DWU_SH_FP;
	}
	return RN(insn) >= DWU_SH_FP || IS_LOAD_PR(insn) || is_call(insn) ||
	       IS_BRAF(insn) || IS_RTE(insn);
}

static bool run_at(unsigned long pc, struct dwu_regs *regs)
{
	u16 insn;

	/* Nothing is really pushed, so FP must not depend on it. */
	if (!fetch(pc, &insn) || (IS_PUSH(insn) && RM(insn) >= DWU_SH_FP))
		return false;
	return run_stack_op(insn, regs) || !may_change_frame(insn);
}

static bool choose(u32 *choices)
{
	*choices = ror32(*choices, 1);
	return *choices & 1;
}

/* Each bit of @choices decides one conditional branch. */
static bool run_path(unsigned long pc, struct dwu_regs *regs, u32 choices)
{
	for (unsigned int i = 0; i < MAX_PATH_INSNS; i++) {
		unsigned long next = pc + INSN_SIZE, base = next + INSN_SIZE;
		u16 insn;

		if (!fetch(pc, &insn))
			return false;
		if (IS_RTS(insn)) {
			unsigned long pr = regs->r[DWU_SH_PR];

			return run_at(next, regs) && regs->r[DWU_SH_PR] == pr;
		}

		if (IS_BRA(insn)) {
			if (!run_at(next, regs))
				return false;
			next = base + sign_extend32(insn, 11) * INSN_SIZE;
		} else if (IS_BT_BF(insn) && choose(&choices)) {
			if (insn & BT_BF_HAS_SLOT && !run_at(next, regs))
				return false;
			next = base + (s8)insn * INSN_SIZE;
		} else if (!run_at(pc, regs)) {
			return false;
		}
		pc = next;
	}
	return false;
}

/*
 * memcpy(), __copy_user() and the like have no CFI, and some push registers.
 * Every path from @pc to an rts must undo that, so any one will do, whether the
 * CPU would take it or not. On success PR, SP and FP are as at the return.
 */
bool dwu_sh_run_to_return(unsigned long pc, struct dwu_regs *regs)
{
	unsigned long sp = regs->r[DWU_SH_SP], fp = regs->r[DWU_SH_FP];
	unsigned long pr = regs->r[DWU_SH_PR];

	for (unsigned int path = 0; path < MAX_PATHS; path++) {
		if (run_path(pc, regs, path * GOLDEN_RATIO_32))
			return true;
		regs->r[DWU_SH_SP] = sp;
		regs->r[DWU_SH_FP] = fp;
		regs->r[DWU_SH_PR] = pr;
	}
	return false;
}
