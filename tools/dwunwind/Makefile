# SPDX-License-Identifier: GPL-2.0
# Builds the dwunwind executable, here or in O=.

here := $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
top := $(abspath $(here)/../..)
out := $(abspath $(or $(O),$(here)))

CFLAGS ?= -O2 -g
LDLIBS := -ldw -lelf -ljson-c -llzma -lzstd -lz
flags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter \
	-Wno-sign-compare -Wno-missing-field-initializers -Wmissing-prototypes \
	-I$(top)/kernel -I$(top)/kernel/include/uapi -I$(top)/tools/include

core := $(wildcard $(addprefix $(top)/kernel/, \
	dwarf/*.c table/*.c elf/*.c walk/*.c arch/*/abi.c))
objects := $(patsubst $(top)/%.c,$(out)/.obj/%.o,$(wildcard $(here)/*.c) $(core))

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
