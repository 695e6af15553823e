# SPDX-License-Identifier: GPL-2.0
include $(dwu-root)/arch/link/Makefile
dwu-y += $(addprefix arch/arm64/,abi.o decode.o entry.o frames.o signal.o)
