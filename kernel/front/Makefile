# SPDX-License-Identifier: GPL-2.0
dwu-y += $(addprefix front/,api.o device.o main.o report.o status.o thread.o)
dwu-hooks-y += front/crash.o front/obituary.o front/script.o
dwu-$(CONFIG_PERF_EVENTS) += front/callchain.o
dwu-$(CONFIG_SUPERH) += front/sh_unwinder.o
dwu-hooks-y += front/perf.o

ifdef DWUNWIND_VERSION
CFLAGS_kernel/front/main.o := -DDWUNWIND_VERSION='"$(DWUNWIND_VERSION)"'
CFLAGS_kernel/front/status.o := $(CFLAGS_kernel/front/main.o)
endif
