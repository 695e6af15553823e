# SPDX-License-Identifier: GPL-2.0
dwu-y += $(addprefix arch/sh/,fallback.o stubs.o) arch/code.o

# With -ffreestanding and -Os, each small structure in the hot path would cost
# a call to memset() or memcpy().
CFLAGS_kernel/kstack/kwalk.o += -O2 -fbuiltin
