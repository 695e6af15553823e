# SPDX-License-Identifier: GPL-2.0
# Builds the tool, or libdw-rows from some of its objects, in O=.

tests := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
include $(tests)../../../tools/dwunwind/Makefile

used := $(filter %/util.o $(out)/.obj/tools/dwunwind/file/% \
	$(out)/.obj/kernel/core/%,$(objects))

$(out)/libdw-rows: $(tests)libdw-rows.c $(used)
	$(CC) $(flags) $(CFLAGS) -o $@ $^ $(LDLIBS)
