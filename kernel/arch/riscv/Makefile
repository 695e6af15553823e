# SPDX-License-Identifier: GPL-2.0
include $(dwu-root)/arch/common/Makefile
dwu-y += $(addprefix arch/riscv/,decode.o frames.o prologue.o stubs.o)
dwu-y += arch/riscv/signal.o
