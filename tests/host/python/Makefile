# SPDX-License-Identifier: GPL-2.0
# Builds "sampler" from the tool's shared layers, in O=.

tests := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
include $(tests)../../../tools/dwunwind/Makefile

layers := $(filter-out %/main.o $(out)/.obj/tools/dwunwind/commands/%,$(objects))

$(out)/layers.a: $(layers)
	$(RM) $@ && $(AR) qcs $@ $^

$(out)/sampler: $(tests)sampler.c $(out)/layers.a
	$(CC) $(flags) $(CFLAGS) -o $@ $^ $(LDLIBS)
