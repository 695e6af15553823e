/* SPDX-License-Identifier: GPL-2.0 */
/* Finds and compiles the .eh_frame of an untrusted executable or library. */
#ifndef DWU_ELF_H
#define DWU_ELF_H

#include "core/source/dwarf/compile.h"

/**
 * struct dwu_elf - a 64-bit ELF file in this machine's byte order
 * @abi: the architecture that it must be for
 * @size: its size
 * @max_cfi_size: optional; more than this is refused for want of memory
 * @read: reads exactly @size bytes, all within the file
 * @keep_going: optional, as in &struct dwu_job
 * @ctx: for the two above
 */
struct dwu_elf {
	const struct dwu_abi *abi;
	u64 size;
	u64 max_cfi_size;
	bool (*read)(void *ctx, u64 offset, void *buffer, size_t size);
	bool (*keep_going)(void *ctx);
	void *ctx;
};

enum dwu_error dwu_elf_compile(const struct dwu_elf *elf,
			       struct dwu_table **table);

#endif /* DWU_ELF_H */
