# SPDX-License-Identifier: GPL-2.0
# Builds the dwunwind executable and its man page, here or in O=.

here := $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
top := $(abspath $(here)/../..)
out := $(abspath $(or $(O),$(here)))

CFLAGS ?= -O2 -g
LDLIBS := -ldw -lelf -ljson-c -llzma -lzstd -lz -liberty -lprotobuf-c -ldl
flags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter \
	-Wno-sign-compare -Wno-missing-field-initializers -Wmissing-prototypes \
	-I$(here) -I$(top)/kernel -I$(top)/kernel/include/uapi

include $(top)/kernel/core/Makefile
core := $(patsubst %.o,$(top)/kernel/%.c,$(dwu-core) $(dwu-isas))
sources := $(wildcard $(here)/*.c $(here)/*/*.c $(here)/commands/*/*.c)
# verify runs programs, so it needs to know the machine that it is built for.
ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
verify := $(here)/commands/verify
sources := $(filter-out $(verify)/%,$(sources)) $(verify)/verify.c
endif
objects := $(patsubst $(top)/%.c,$(out)/.obj/%.o,$(sources) $(core)) \
	$(out)/.obj/pprof.pb-c.o
generated := $(addprefix $(out)/.obj/,help.h flame.js.h pprof.pb-c.c)

all: $(out)/dwunwind $(out)/dwunwind.8

$(out)/dwunwind: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@.new $^ $(LDLIBS)
	@mv $@.new $@

$(out)/.obj/%.o: $(top)/%.c | $(generated)
	@mkdir -p $(@D)
	$(CC) $(flags) -I$(out)/.obj $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# These are rebuilt when the version that the top Makefile passes has changed.
versioned := $(patsubst $(top)/%.c,$(out)/.obj/%.o, \
	$(shell grep -l '"version.h"' $(sources)))
$(versioned): flags += $(DWUNWIND_VERSION:%=-DDWUNWIND_VERSION='"%"')
$(versioned): $(out)/.obj/version-$(DWUNWIND_VERSION)

$(out)/.obj/version-$(DWUNWIND_VERSION):
	@mkdir -p $(@D) && $(RM) $(@D)/version-* && touch $@

$(out)/.obj/pprof.pb-c.o: $(out)/.obj/pprof.pb-c.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(out)/.obj/pprof.pb-c.c: $(here)/output/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(out)/.obj/flame.js.h: $(here)/output/flame.js
	@mkdir -p $(@D)
	sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $< >$@

# The reference text, with the tool's own page first
help := $(here)/help/dwunwind.txt \
	$(filter-out %/dwunwind.txt,$(sort $(wildcard $(here)/help/*.txt)))

$(out)/.obj/help.h: $(here)/help/to-c.awk $(help)
	@mkdir -p $(@D)
	awk -f $^ >$@

$(out)/dwunwind.8: $(here)/help/to-man.awk $(help)
	@mkdir -p $(@D)
	awk -f $^ >$@

.DELETE_ON_ERROR:
.PHONY: all clean
clean:
	$(RM) -r $(out)/dwunwind $(out)/dwunwind.8 $(out)/.obj

-include $(objects:.o=.d)
