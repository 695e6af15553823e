# SPDX-License-Identifier: GPL-2.0
# The kernel's build reads Kbuild, not this file.

KDIR ?= /lib/modules/$(shell uname -r)/build
PYTHON := /usr/bin/python3

# `make test ARCH=` takes the kernel's names, or "all".
TEST_ARCH := $(or $(ARCH),x86_64)
TEST_PACKAGES := build guest kernel test \
	$(basename $(notdir $(wildcard \
		scripts/packages/arch-$(subst all,*,$(TEST_ARCH)).txt)))

.PHONY: all module tools setup check test test-all lint demo bench fuzz \
	htmldocs clean help

all: module tools

module:
	@test -e "$(KDIR)/Makefile" || { \
		echo "No kernel build directory at $(KDIR):" \
		     "install the kernel's headers, or set KDIR=" >&2; exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" DWUNWIND_VERSION=$(version) modules

tools:
	$(MAKE) -C tools/dwunwind DWUNWIND_VERSION=$(version)

setup:
	@scripts/setup $(TEST_PACKAGES)

check test: setup
	@tests/run --arch $(TEST_ARCH) --suite $@

test-all: setup
	@scripts/setup kcfi runtimes
	@tests/run --arch $(TEST_ARCH) --suite all

lint:
	@scripts/setup build guest lint docs
	$(PYTHON) -m pytest -q tests/lint

demo:
	@scripts/setup build guest demo || echo "demo: trying without them" >&2
	$(PYTHON) tests/demo/run $(if $(KERNEL),--image "$(KERNEL)") \
		$(if $(filter-out file,$(origin KDIR)),--headers "$(KDIR)")

bench: setup
	@scripts/setup bench runtimes
	tests/bench/run

fuzz:
	@scripts/setup build fuzz
	tests/fuzz/run

htmldocs:
	@scripts/setup docs
	$(PYTHON) -m sphinx -q -W Documentation build/html

clean:
	if test -e "$(KDIR)/Makefile"; then \
		$(MAKE) -C "$(KDIR)" M="$(CURDIR)" clean; fi
	$(MAKE) -C tools/dwunwind clean
	$(RM) -r build

include packaging/install.mk

help:
	@echo 'all       the module (for the running kernel, or KDIR=) and the tool'
	@echo 'module    dwunwind.ko alone'
	@echo 'tools     tools/dwunwind/dwunwind alone'
	@echo 'clean     remove what those built'
	@echo 'install   the tool and its service (PREFIX=, DESTDIR=); also uninstall'
	@echo
	@echo 'These install the Debian packages that they need:'
	@echo 'deb       build the Debian packages in build/'
	@echo 'rpm       build the RPM packages in build/'
	@echo 'demo      profile a kernel in QEMU (your own with KERNEL=IMAGE KDIR=)'
	@echo 'check     host tests, and a cross-section of the guest tests'
	@echo 'test      host tests, KUnit and guest tests (ARCH=NAME or ARCH=all)'
	@echo 'test-all  the same, with the long tests and every kernel'
	@echo 'lint      style and static checks'
	@echo 'bench     measure the cost of unwinding beside its peers'
	@echo 'fuzz      fuzz the parsers and the walk'
	@echo 'htmldocs  build the manual in build/html'
	@echo 'setup     only install what the tests need'
