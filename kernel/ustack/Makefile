# SPDX-License-Identifier: GPL-2.0
dwu-hooks-y += $(addprefix ustack/,account.o events.o file.o read.o reserve.o)
dwu-hooks-y += $(addprefix ustack/,snapshot.o space.o track.o uwalk.o work.o)
dwu-hooks-$(CONFIG_UPROBES) += ustack/uprobes.o
