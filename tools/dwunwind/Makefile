# SPDX-License-Identifier: GPL-2.0
# Builds the dwunwind executable, here or in O=.

here := $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
top := $(abspath $(here)/../..)
out := $(abspath $(or $(O),$(here)))

CFLAGS ?= -O2 -g
LDLIBS := -ldw -lelf -ljson-c -llzma -lzstd -lz -liberty
flags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter \
	-Wno-sign-compare -Wno-missing-field-initializers -Wmissing-prototypes \
	-I$(here) -I$(top)/kernel -I$(top)/kernel/include/uapi

include $(top)/kernel/core/Makefile
core := $(patsubst %.o,$(top)/kernel/%.c,$(dwu-core) $(dwu-isas))
sources := $(wildcard $(here)/*.c $(here)/*/*.c)
# verify runs programs, so it needs to know the machine that it is built for.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
sources += $(top)/kernel/arch/x86/user_guess.c
else
sources := $(filter-out $(here)/verify/%,$(sources)) $(here)/verify/verify.c
endif
objects := $(patsubst $(top)/%.c,$(out)/.obj/%.o,$(sources) $(core))

$(out)/dwunwind: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@.new $^ $(LDLIBS)
	@mv $@.new $@

$(out)/.obj/%.o: $(top)/%.c
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.PHONY: clean
clean:
	$(RM) -r $(out)/dwunwind $(out)/.obj

-include $(objects:.o=.d)
