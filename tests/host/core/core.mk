# SPDX-License-Identifier: GPL-2.0
# Builds the portable core and the tests' support code into O=, with $(checks).

top := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/../../..)
out := $(abspath $(or $(O),$(top)/build))

CC := clang
flags := -std=gnu11 -D_GNU_SOURCE -DDWU_STORE_BITS=5 -O1 -g -Wall -Wextra -Wno-unused-parameter \
	-Wno-sign-compare -Wno-missing-field-initializers \
	-I$(top)/kernel -I$(top)/tests/host/core
sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all
ifdef COVERAGE
checks := -O0 -fprofile-instr-generate -fcoverage-mapping
endif

objects = $(patsubst $(top)/%.c,$(out)/%.o,$(wildcard $(addprefix $(top)/,$(1))))
include $(top)/kernel/core/Makefile
core := $(addprefix $(out)/kernel/,$(dwu-core) $(dwu-isas))
support := $(call objects,tests/host/core/support/*.c)

$(out)/%.o: $(top)/%.c
	@mkdir -p $(@D)
	$(CC) $(flags) $(checks) -MMD -MP -c -o $@ $<

.SECONDARY:
-include $(shell find $(out) -name '*.d' 2>/dev/null)
