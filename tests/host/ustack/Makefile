# SPDX-License-Identifier: GPL-2.0
# make O=DIRECTORY builds "unit"; test_ustack.py does this.

.DEFAULT_GOAL := all
checks = $(sanitizers) -include $(top)/tests/host/ustack/kernel.h
include ../core/core.mk

# kernel.h stands in for these, so they are empty.
hidden := $(addprefix $(out)/include/,ustack/gfp.h ustack/file.h \
	$(addprefix linux/,atomic.h bitops.h jiffies.h list.h rbtree_latch.h \
		refcount.h typecheck.h))
flags := -I$(out)/include $(flags)
parts := $(call objects,tests/host/ustack/*.c kernel/ustack/map.c \
	kernel/ustack/budget.c kernel/ustack/functions.c)

.PHONY: all
all: $(out)/unit

$(out)/unit: $(parts)
	$(CC) $(sanitizers) -o $@ $^ -lcmocka

$(parts): | $(hidden)
$(hidden):
	@mkdir -p $(@D)
	@touch $@
