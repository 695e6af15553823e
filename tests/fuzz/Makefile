# SPDX-License-Identifier: GPL-2.0
# make O=DIRECTORY [COVERAGE=1]; ./run does this.

.DEFAULT_GOAL := all
checks = $(sanitizers) $(feedback)
include ../host/core/core.mk

# Only the core guides the search. The checks around it would just slow it.
$(core) $(out)/tests/host/core/support/task.o: \
	feedback := -fsanitize=fuzzer-no-link

.PHONY: all
all: $(addprefix $(out)/,fuzz-cfi fuzz-load fuzz-walk seeds)

$(out)/fuzz-%: $(out)/tests/fuzz/%.o $(core) $(support)
	$(CC) $(checks) -fsanitize=fuzzer -o $@ $^

$(out)/seeds: $(out)/tests/fuzz/seeds.o $(core) $(support)
	$(CC) $(checks) -fsanitize=fuzzer-no-link -o $@ $^
