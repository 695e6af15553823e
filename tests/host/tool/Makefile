# SPDX-License-Identifier: GPL-2.0
# Builds the tool, or a test program from some of its objects, in O=.

tests := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
include $(tests)../../../tools/dwunwind/Makefile

used := $(filter %/util.o %/dwunwind/dict.o $(out)/.obj/tools/dwunwind/file/% \
	$(out)/.obj/kernel/core/%,$(objects))

$(out)/libdw-rows $(out)/hidden-cfi $(out)/insn-sizes: $(out)/%: $(tests)%.c $(used)
	$(CC) $(flags) $(CFLAGS) -o $@ $^ $(LDLIBS)
