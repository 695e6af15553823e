/* SPDX-License-Identifier: GPL-2.0 */
/* Finds and compiles the .eh_frame of an untrusted executable or library. */
#ifndef DWU_ELF_H
#define DWU_ELF_H

#include "core/source/dwarf/compile.h"
#include "core/source/image.h"

enum dwu_error dwu_elf_compile(const struct dwu_elf *elf,
			       struct dwu_table **table);

#endif /* DWU_ELF_H */
