# SPDX-License-Identifier: GPL-2.0
# make O=DIRECTORY. The same stack is built without and with frame pointers,
# and with neither those nor CFI.

CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE -fno-inline
plain := -fomit-frame-pointer
bare := $(plain) -fno-asynchronous-unwind-tables
pointers := -fno-omit-frame-pointer -fno-shrink-wrap

all: $(O)/spawn $(O)/load $(O)/plain/stack $(O)/bare/stack $(O)/pointers/stack

$(O)/spawn: spawn.c profiling.h
	$(CC) $(CFLAGS) -o $@ $<

$(O)/load: ../../../vm/kernel/load.c
	$(CC) $(CFLAGS) -DNETWORK=1 -o $@ $<

library = $(CC) $(CFLAGS) $($*) -shared -fPIC -DNAME=$(1) -DNEXT=$(2) \
	-o $(@D)/lib$(1).so library.c

$(O)/%/stack: stack.c library.c profiling.h Makefile
	mkdir -p $(@D)
	$(call library,one,two_0)
	$(call library,two,three_0)
	$(call library,three,leaf)
	$(CC) $(CFLAGS) $($*) -nostartfiles -rdynamic -o $@ $< -L$(@D) \
		-Wl,-rpath,'$$ORIGIN',--no-as-needed -lone -ltwo -lthree
