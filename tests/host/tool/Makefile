# SPDX-License-Identifier: GPL-2.0
# Builds the tool, or libdw-rows from some of its objects, in O=.

tests := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
include $(tests)../../../tools/dwunwind/Makefile

readers := binary code contents debugfile decompress ehhdr elffile relocate \
	sort symbols util
used := $(readers:%=$(out)/.obj/tools/dwunwind/%.o) $(filter %/abi.o \
	$(out)/.obj/kernel/dwarf/% $(out)/.obj/kernel/table/%,$(objects))

$(out)/libdw-rows: $(tests)libdw-rows.c $(used)
	$(CC) $(flags) $(CFLAGS) -o $@ $^ $(LDLIBS)
