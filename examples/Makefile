# SPDX-License-Identifier: GPL-2.0
# Builds the example against a dwunwind that DKMS has installed.

RELEASE ?= $(shell uname -r)
KDIR ?= /lib/modules/$(RELEASE)/build
HEADERS ?= $(firstword $(wildcard /usr/local/include/dwunwind) \
	/usr/include/dwunwind)
SYMVERS ?= /var/lib/dkms/dwunwind/kernel-$(RELEASE)-$(shell uname -m)/module/Module.symvers

.PHONY: modules clean
modules clean:
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" KCPPFLAGS=-I$(HEADERS) \
		KBUILD_EXTRA_SYMBOLS=$(SYMVERS) $@
