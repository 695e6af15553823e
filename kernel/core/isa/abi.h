/* SPDX-License-Identifier: GPL-2.0 */
/* An architecture's DWARF register numbering, as data. */
#ifndef DWU_ABI_H
#define DWU_ABI_H

#include "core/base.h"

/* Only general registers matter to a walk, and no ABI numbers more of them. */
#define DWU_NR_REGS 32
#define DWU_NO_REG 0xff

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
};

/* Each is in arch/<name>/abi.c. The module links its own, the tool all. */
extern const struct dwu_abi dwu_abi_x86;
extern const struct dwu_abi dwu_abi_arm64;
extern const struct dwu_abi dwu_abi_riscv;
extern const struct dwu_abi dwu_abi_sh;

#endif /* DWU_ABI_H */
