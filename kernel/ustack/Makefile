# SPDX-License-Identifier: GPL-2.0
# Files, then mappings, then refresh, then the session and the walk.
dwu-ustack := cuts.o budget.o file.o tables.o \
	map.o reserve.o space.o \
	fetch.o read.o background.o work.o refresh.o events.o \
	session.o transit.o memory.o filecode.o uwalk.o untracked.o
dwu-hooks-y += $(addprefix ustack/,$(dwu-ustack))
dwu-hooks-y += $(dwu-interp) $(addprefix ustack/,functions.o interp.o recording.o)
dwu-hooks-$(CONFIG_UPROBES) += ustack/uprobes.o
