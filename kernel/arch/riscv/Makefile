# SPDX-License-Identifier: GPL-2.0
include $(dwu-root)/arch/link/Makefile
dwu-y += $(addprefix arch/riscv/,abi.o decode.o entry.o frames.o prologue.o)
dwu-y += arch/riscv/signal.o
