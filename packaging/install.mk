# SPDX-License-Identifier: GPL-2.0
# The top Makefile's targets that install and package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
INCLUDEDIR ?= $(PREFIX)/include
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
SRCDIR ?= /usr/src

version := $(shell packaging/version)

# Lists the sources at and below $(1), less whatever a build has left there.
sources = find $(1) -name '.*' -prune -o -type f ! -name '*.[ado]' \
	! -name '*.ko' ! -name '*.mod' ! -name '*.mod.c' ! -name modules.order \
	! -name Module.symvers ! -path 'tools/dwunwind/dwunwind*' -print

# Copies those into the directory $(2), and fixes the version there.
copy_sources = mkdir -p "$(2)" && $(call sources,$(1)) | \
	tar --create --mode=u+w,go=rX --files-from=- | \
	tar --extract --no-same-owner --same-permissions --directory="$(2)" && \
	"$(2)/packaging/version" $(version)

tool_file := $(DESTDIR)$(BINDIR)/dwunwind
man_file := $(DESTDIR)$(DATADIR)/man/man8/dwunwind.8
completion_file := $(DESTDIR)$(DATADIR)/bash-completion/completions/dwunwind
unit_file := $(DESTDIR)$(UNITDIR)/dwunwind.service
rules_file := $(DESTDIR)$(UDEVDIR)/60-dwunwind.rules
header_dir := $(DESTDIR)$(INCLUDEDIR)/dwunwind
source_dir := $(DESTDIR)$(SRCDIR)/dwunwind-$(version)

install_template = sed 's|@BINDIR@|$(BINDIR)|' packaging/$(1).in | \
	install -D -m 644 /dev/stdin "$(2)"

.PHONY: install uninstall install-source modules_install deb rpm

install: tools
	install -D tools/dwunwind/dwunwind "$(tool_file)"
	install -D -m 644 tools/dwunwind/dwunwind.8 "$(man_file)"
	install -D -m 644 tools/dwunwind/completion.bash "$(completion_file)"
	install -D -m 644 -t "$(header_dir)" kernel/include/dwunwind.h
	$(call install_template,dwunwind.service,$(unit_file))
	$(call install_template,60-dwunwind.rules,$(rules_file))
	@test -n "$(DESTDIR)" || echo "Next: 'dkms install .' or" \
		"'make modules_install', then 'systemctl enable --now dwunwind'"

uninstall:
	$(RM) "$(tool_file)" "$(man_file)" "$(completion_file)" \
		"$(unit_file)" "$(rules_file)"
	$(RM) -r "$(header_dir)"

# What DKMS needs, for packages. `dkms install` makes its own copy of a clone.
dkms_scripts := $(addprefix packaging/,keep-symvers replace-module version)

install-source:
	$(call copy_sources,Kbuild dkms.conf kernel $(dkms_scripts),$(source_dir))
	$(RM) -r "$(source_dir)/kernel/patches"

# For one kernel, without DKMS. Debian's headers cannot run depmod themselves.
modules_install: module
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" INSTALL_MOD_PATH="$(DESTDIR)" \
		INSTALL_MOD_DIR=updates modules_install
	test -n "$(DESTDIR)" || \
		depmod "$$(modinfo -F vermagic dwunwind.ko | cut -d ' ' -f 1)"

# Packages are built in a copy, so the checkout gains only DEBDIR or RPMDIR.
packaged := Makefile Kbuild COPYING README.md dkms.conf Documentation examples \
	kernel packaging tools

DEBDIR ?= build
deb_tree := $(DEBDIR)/dwunwind-$(version)

deb:
	@scripts/setup build deb
	$(RM) -r "$(deb_tree)"
	$(call copy_sources,$(packaged) debian,$(deb_tree))
	cd "$(deb_tree)" && env -u MAKEFLAGS -u DESTDIR \
		dpkg-buildpackage --build=binary --no-sign
	$(RM) -r "$(deb_tree)"
	@ls "$(DEBDIR)"/dwunwind_$(version)_*.deb \
		"$(DEBDIR)"/dwunwind-dkms_$(version)_all.deb

RPMDIR ?= build
rpm_top := $(abspath $(RPMDIR))/rpmbuild
rpm_tree := $(rpm_top)/SOURCES/dwunwind-$(version)

# On Debian, rpm cannot see that the BuildRequires are installed.
rpm:
	@scripts/setup build rpm
	$(RM) -r "$(rpm_top)"
	$(call copy_sources,$(packaged),$(rpm_tree))
	tar --create --gzip --file="$(rpm_tree).tar.gz" \
		--directory="$(rpm_top)/SOURCES" dwunwind-$(version)
	sed 's/@VERSION@/$(version)/' packaging/dwunwind.spec.in \
		>"$(rpm_top)/dwunwind.spec"
	env -u MAKEFLAGS -u DESTDIR rpmbuild --quiet -ba \
		--define "_topdir $(rpm_top)" \
		$(if $(wildcard /etc/debian_version),--nodeps) \
		"$(rpm_top)/dwunwind.spec"
	mv "$(rpm_top)"/RPMS/*/*.rpm "$(rpm_top)"/SRPMS/*.rpm "$(RPMDIR)"
	$(RM) -r "$(rpm_top)"
	@ls "$(RPMDIR)"/dwunwind-*$(version)-*.rpm
