# SPDX-License-Identifier: GPL-2.0

ifneq ($(KBUILD_EXTMOD),)
obj-m += dwunwind.o
else
obj-$(CONFIG_DWUNWIND) += dwunwind.o
obj-$(CONFIG_DWUNWIND_TABLES) += kernel/compat/vmlinux.o
obj-$(CONFIG_DWUNWIND_KUNIT_TEST) += tests/kunit/
endif

# Before Linux 6.10, $(src) is relative to the kernel's source.
dwu-root := $(if $(wildcard $(src)/kernel/version.h),$(src),$(srctree)/$(src))/kernel
dwu-arch := arch/$(SRCARCH)

ifeq ($(wildcard $(dwu-root)/$(dwu-arch)/Makefile),)
$(error dwunwind does not support the $(SRCARCH) architecture)
endif
ifneq ($(and $(KBUILD_EXTMOD),$(CONFIG_UNWINDER_GUESS)),)
$(error dwunwind needs a kernel with CONFIG_UNWINDER_ORC or CONFIG_UNWINDER_FRAME_POINTER)
endif
include $(dwu-root)/core/Makefile
dwu-y := $(dwu-core) $(dwu-isa-$(SRCARCH))

# Each layer adds its objects to dwu-y, or to dwu-hooks-y if they need ftrace.
dwu-layers := compat common percpu $(dwu-arch) kstack ustack front
include $(patsubst %,$(dwu-root)/%/Makefile,$(dwu-layers))

# The perf hook and user stacks need ftrace. A kernel that builds dwunwind in
# may do without them; a module that lacked them would be of little use.
dwu-ftrace := DYNAMIC_FTRACE_WITH_$(if $(CONFIG_DYNAMIC_FTRACE_WITH_REGS),REGS,ARGS)
dwu-missing := $(strip $(foreach option, \
	PERF_EVENTS $(dwu-ftrace) TRACEPOINTS, \
	$(if $(CONFIG_$(option)),,CONFIG_$(option))))
ifeq ($(dwu-missing),)
dwu-y += $(dwu-hooks-y)
dwu-flags += -DDWU_HAVE_HOOKS
else ifneq ($(KBUILD_EXTMOD),)
ifneq ($(CONFIG_MODULES),) # not "make clean", which has no configuration
$(error dwunwind needs a kernel with $(dwu-missing))
endif
endif

dwunwind-y := $(addprefix kernel/,$(dwu-y))
include $(dwu-root)/compat/probes.mk

dwu-flags += -I$(dwu-root) -I$(dwu-root)/$(dwu-arch)
asflags-y += $(dwu-flags)
ccflags-y += $(dwu-flags) -D'pr_fmt(fmt)="dwunwind: " fmt'
# Before Linux 5.18, the kernel was written in C89.
ifneq ($(filter -std=gnu89,$(KBUILD_CFLAGS)),)
ccflags-y += -std=gnu11
endif
ccflags-remove-y += -Wdeclaration-after-statement
# Tracers walk stacks, so a walk must not be traced.
ccflags-remove-y += $(CC_FLAGS_FTRACE)
