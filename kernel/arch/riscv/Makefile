# SPDX-License-Identifier: GPL-2.0
include $(dwu-root)/arch/common/Makefile
dwu-y += $(addprefix arch/riscv/,frames.o stubs.o)
