# SPDX-License-Identifier: GPL-2.0

ifneq ($(KBUILD_EXTMOD),)
obj-m += dwunwind.o
else
obj-$(CONFIG_DWUNWIND) += dwunwind.o
obj-$(CONFIG_DWUNWIND_TABLES) += kernel/builtin/vmlinux.o
obj-$(CONFIG_DWUNWIND_KUNIT_TEST) += tests/kunit/
endif

# Before Linux 6.10, $(src) is relative to the kernel's source.
dwu-root := $(if $(wildcard $(src)/kernel/base.h),$(src),$(srctree)/$(src))/kernel
dwu-arch := arch/$(SRCARCH)

ifeq ($(wildcard $(dwu-root)/$(dwu-arch)/Makefile),)
$(error dwunwind does not support the $(SRCARCH) architecture)
endif
# Adds to dwu-y and dwu-hooks-y.
include $(dwu-root)/$(dwu-arch)/Makefile

# The portable core
dwu-y += dwarf/expr.o dwarf/fault.o dwarf/record.o dwarf/rows.o
dwu-y += table/compile.o table/dict.o table/pack.o table/pairs.o
dwu-y += walk/apply.o walk/step.o load/request.o

dwu-y += main.o control.o status.o hook/report.o
dwu-y += stack/api.o stack/kwalk.o stack/registry.o stack/walker.o
dwu-y += load/ioctl.o load/resident.o
dwu-$(CONFIG_MODULES) += load/modules.o
dwu-$(CONFIG_PERF_EVENTS) += hook/callchain.o

# What rests on ftrace: the perf hook, and user stacks. A kernel that builds
# dwunwind in may do without; a module that lacked them would be of little use.
dwu-hooks-y += hook/hook.o hook/perf.o elf/elf.o
dwu-hooks-y += user/account.o user/events.o user/file.o user/read.o
dwu-hooks-y += user/reserve.o user/snapshot.o user/space.o user/track.o
dwu-hooks-y += user/uwalk.o user/work.o
dwu-hooks-$(CONFIG_UPROBES) += user/uprobes.o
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

dwu-flags += -I$(dwu-root) -I$(dwu-root)/$(dwu-arch)
asflags-y += $(dwu-flags)
ccflags-y += $(dwu-flags) -D'pr_fmt(fmt)="dwunwind: " fmt'
# Tracers walk stacks, so a walk must not be traced.
ccflags-remove-y += $(CC_FLAGS_FTRACE)
