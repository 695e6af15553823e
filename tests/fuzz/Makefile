# SPDX-License-Identifier: GPL-2.0
# make O=DIRECTORY [COVERAGE=1]; ./run does this.

.DEFAULT_GOAL := all
checks = $(sanitizers) $(feedback)
include ../host/core/core.mk

link-arches := arm64 riscv
walkers := $(addprefix fuzz-walk-,x86 $(link-arches))

# Only the core guides the search. The checks around it would just slow it.
$(core) $(out)/tests/host/core/support/task.o: \
	feedback := -fsanitize=fuzzer-no-link

.PHONY: all
all: $(addprefix $(out)/,fuzz-cfi fuzz-code fuzz-load fuzz-python \
	$(walkers) seeds)

link = $(CC) $(checks) -fsanitize=fuzzer -o $@ $^

$(out)/fuzz-%: $(out)/tests/fuzz/%.o $(core) $(support)
	$(link)

$(out)/fuzz-walk-x86: $(out)/tests/fuzz/walk.o $(core) $(support)
	$(link)

define link-arch
$(out)/$(1)/%.o: $(top)/%.c
	@mkdir -p $$(@D)
	$$(CC) $$(flags) -DTASK_ABI=dwu_abi_$(1) \
		$$(checks) -fsanitize=fuzzer-no-link -MMD -MP -c -o $$@ $$<

$(out)/fuzz-walk-$(1): $(out)/$(1)/tests/fuzz/walk.o \
		$(out)/$(1)/tests/host/core/support/task.o $(core)
	$$(link)
endef
$(foreach arch,$(link-arches),$(eval $(call link-arch,$(arch))))

$(out)/seeds: $(addprefix $(out)/tests/fuzz/,seeds.o seeds-link.o) $(core) \
		$(support)
	$(CC) $(checks) -fsanitize=fuzzer-no-link -o $@ $^
