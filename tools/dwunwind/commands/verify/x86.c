// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/user.h>

#include "machine.h"

#define WORD sizeof(long)
#define USER_CS_64 0x33
#define MAX_INSTRUCTION 15
#define DWARF_RAX 0
#define REX_R 4
#define REX_B 1
#define MODRM_SP 4

const char *const machine_reg_names[] = {
	"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
	"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
};

bool machine_get_state(pid_t tid, struct state *state)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r))
		return false;
	if (r.cs != USER_CS_64) {
		errno = ENOEXEC;
		return false;
	}
	*state = (struct state){
		.pc = r.rip,
		.sp = r.rsp,
		.regs.known = GENMASK_ULL(15, 0),
		.regs.r = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp,
			    r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13,
			    r.r14, r.r15 },
	};
	return true;
}

static u8 next_byte(struct space *space, unsigned long *address)
{
	unsigned long byte = 0;

	space_read(space, (*address)++, 1, &byte);
	return byte;
}

static enum effect system_call(unsigned long number)
{
	switch (number) {
	case SYS_rt_sigreturn:
		return EFFECT_SIGRETURN;
	case SYS_mmap:
	case SYS_mprotect:
	case SYS_mremap:
	case SYS_munmap:
	case SYS_pkey_mprotect:
	case SYS_shmat:
	case SYS_shmdt:
		return EFFECT_REMAP;
	}
	return EFFECT_NONE;
}

static enum effect with_operands(u8 rex, u8 opcode, u8 modrm)
{
	int reg = modrm >> 3 & 7;
	bool reg_is_sp = reg == MODRM_SP && !(rex & REX_R);
	bool rm_is_sp = modrm >> 6 == 3 && (modrm & 7) == MODRM_SP &&
			!(rex & REX_B);

	switch (opcode) {
	case 0xff:
		if (reg == 2)
			return EFFECT_CALL;
		return reg == 4 ? EFFECT_JUMP : EFFECT_NONE;
	case 0x87: /* xchg */
		return reg_is_sp || rm_is_sp ? EFFECT_LOAD_SP : EFFECT_NONE;
	case 0x89: /* mov, to r/m */
		return rm_is_sp ? EFFECT_LOAD_SP : EFFECT_NONE;
	default: /* mov, from r/m */
		return reg_is_sp ? EFFECT_LOAD_SP : EFFECT_NONE;
	}
}

enum effect machine_decode(struct space *space, const struct state *state)
{
	static const u8 prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64,
				       0x65, 0x66, 0x67, 0xf2, 0xf3 };
	unsigned long at = state->pc, distance;
	u8 opcode, rex = 0;

	do {
		opcode = next_byte(space, &at);
		if ((opcode & 0xf0) == 0x40)
			rex = opcode;
		else if (!memchr(prefixes, opcode, sizeof(prefixes)))
			break;
	} while (at - state->pc < MAX_INSTRUCTION);

	switch (opcode) {
	case 0xe8:
		/* A call of the next instruction only fetches the PC. */
		return space_read(space, at, 4, &distance) && distance ?
			       EFFECT_CALL :
			       EFFECT_NONE;
	case 0xc2:
	case 0xc3:
		return EFFECT_RETURN;
	case 0x58 + MODRM_SP: /* pop */
		return rex & REX_B ? EFFECT_NONE : EFFECT_LOAD_SP;
	case 0x0f:
		return next_byte(space, &at) == 0x05 ?
			       system_call(state->regs.r[DWARF_RAX]) :
			       EFFECT_NONE;
	case 0x87:
	case 0x89:
	case 0x8b:
	case 0xff:
		return with_operands(rex, opcode, next_byte(space, &at));
	}
	return EFFECT_NONE;
}

bool machine_get_caller(struct space *space, const struct state *state,
			struct state *caller)
{
	*caller = *state;
	caller->sp += WORD;
	return space_read(space, state->sp, WORD, &caller->pc);
}

bool machine_get_interrupted(struct space *space, const struct state *state,
			     struct state *interrupted)
{
	static const u8 fields[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
		REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
		REG_R12, REG_R13, REG_R14, REG_R15,
	};
	unsigned long saved =
		state->sp + WORD + offsetof(ucontext_t, uc_mcontext.gregs);

	*interrupted = *state;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!space_read(space, saved + fields[i] * WORD, WORD,
				&interrupted->regs.r[i]))
			return false;
	interrupted->sp = interrupted->regs.r[machine_abi->sp];
	return space_read(space, saved + REG_RIP * WORD, WORD,
			  &interrupted->pc);
}

bool machine_owns_frame(const struct state *state, unsigned long cfa)
{
	return state->sp == cfa - WORD ||
	       state->regs.r[machine_abi->fp] == cfa - 2 * WORD;
}
