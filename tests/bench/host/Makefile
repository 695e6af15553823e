# SPDX-License-Identifier: GPL-2.0
# make O=DIRECTORY builds "host-bench"; ../host-rows does this.

.DEFAULT_GOAL := all
include ../../host/core/core.mk

# As the kernel is built.
CC := gcc
checks := -O2 -fno-strict-aliasing -fno-strict-overflow -mgeneral-regs-only

.PHONY: all
all: $(out)/host-bench

$(out)/host-bench: $(core) \
		$(call objects,tests/bench/host/*.c tests/host/core/support/encode.c)
	$(CC) -Wl,--wrap=malloc,--wrap=free -o $@ $^ \
		-lunwind -lunwind-x86_64 -ldw -lelf
