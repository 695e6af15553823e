/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction set: its registers, its decoder and its signal frame. */
#ifndef DWU_ABI_H
#define DWU_ABI_H

#include "core/base.h"

/* Only general registers matter to a walk, and no ABI numbers more of them. */
#define DWU_NR_REGS 32
#define DWU_NO_REG 0xff

/* Calls on x86-64 are made with SP a multiple of this, by all but assembly. */
#define DWU_CALL_ALIGN 16

struct dwu_insn;
struct dwu_text;

/* In &dwu_signal_frame.order */
#define DWU_SIGNAL_PC DWU_NR_REGS

/**
 * struct dwu_signal_frame - what Linux leaves on the stack for a handler
 * @is_trampoline: is @pc the start of the code that a handler returns to? If
 *	@exact, a later instruction of that code counts too.
 * @offset: from SP in the trampoline to the saved registers
 * @count: their number
 * @order: the column of each, or %DWU_SIGNAL_PC
 */
struct dwu_signal_frame {
	bool (*is_trampoline)(struct dwu_text *text, unsigned long pc,
			      bool exact);
	u16 offset;
	u8 count;
	u8 order[DWU_NR_REGS + 1];
};

/**
 * struct dwu_abi - what the core knows of an architecture
 * @name: for messages
 * @machine: ELF e_machine
 * @word_size: bytes in an address
 * @nr_regs: columns from here on are ignored, but for the return address
 * @sp: the stack pointer's column
 * @fp: the frame pointer's column
 * @pc: the column by which expressions name the PC, or %DWU_NO_REG
 * @signs_ra: opcode 0x2d is negate_ra_state, and not GNU_window_save
 * @callee_saved: a bit for each column that survives a call
 * @result: the column in which a call returns its value
 * @link: the column in which a call leaves its return address, or %DWU_NO_REG
 *	if it pushes it
 * @insn_align: the size of the shortest instruction
 * @call_sizes: those of calls with their delay slots, the commonest first; then 0
 * @record: the offset from FP to a frame record: the caller's FP, and then the
 *	return address
 * @record_ends_frame: the caller's SP is just above a frame record
 * @work_shift: a sample may do two to this power times the usual work
 * @decode: returns false if the code at @pc cannot be read
 * @find_prologue: needed only where code cannot be decoded backwards. Returns
 *	the highest address in [@low, @high) at which a frame seems to be
 *	opened, or 0. With @only_large it may pass over frames that are made of
 *	pushes alone, and is several times quicker.
 * @signal: NULL if user stacks are not walked
 */
struct dwu_abi {
	const char *name;
	u16 machine;
	u8 word_size;
	u8 nr_regs;
	u8 sp;
	u8 fp;
	u8 pc;
	bool signs_ra;
	u32 callee_saved;
	u8 result;
	u8 link;
	u8 insn_align;
	u8 call_sizes[7];
	s8 record;
	bool record_ends_frame;
	u8 work_shift;
	bool (*decode)(struct dwu_text *text, unsigned long pc,
		       struct dwu_insn *insn);
	unsigned long (*find_prologue)(struct dwu_text *text, unsigned long low,
				       unsigned long high, bool only_large);
	const struct dwu_signal_frame *signal;
};

/* Each is in <name>/abi.c. The module links its own, the tool all. */
extern const struct dwu_abi dwu_abi_x86;
extern const struct dwu_abi dwu_abi_arm64;
extern const struct dwu_abi dwu_abi_riscv;
extern const struct dwu_abi dwu_abi_sh;

#endif /* DWU_ABI_H */
