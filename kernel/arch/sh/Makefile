# SPDX-License-Identifier: GPL-2.0
dwu-y += $(addprefix arch/sh/,abi.o entry.o fallback.o insn.o unwinder.o)

# With -ffreestanding and -Os, each small structure in the hot path would cost
# a call to memset() or memcpy().
CFLAGS_kernel/stack/kwalk.o += -O2 -fbuiltin
