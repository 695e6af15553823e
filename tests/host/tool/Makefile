# SPDX-License-Identifier: GPL-2.0
# Builds the tool, and libdw-rows from its objects, in O=.

tests := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
include $(tests)../../../tools/dwunwind/Makefile

$(out)/libdw-rows: $(tests)libdw-rows.c $(objects)
	$(RM) $(out)/tool.a
	$(AR) rcs $(out)/tool.a $(objects)
	$(CC) $(flags) -I$(here) $(CFLAGS) -o $@ $< $(out)/tool.a $(LDLIBS)
