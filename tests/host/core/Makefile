# SPDX-License-Identifier: GPL-2.0
# make O=DIRECTORY [COVERAGE=1] builds "unit"; test_core.py does this.

.DEFAULT_GOAL := all
# Allocations are counted at malloc(), so they must not become calloc().
checks = $(sanitizers) -fno-builtin-malloc
include core.mk

.PHONY: all
all: $(out)/unit

$(out)/unit: $(call objects,tests/host/core/*.c) $(core) $(support)
	$(CC) $(checks) -Wl,--wrap=malloc -o $@ $^ -lcmocka
