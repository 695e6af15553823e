# SPDX-License-Identifier: GPL-2.0
dwu-y += $(addprefix kstack/,kwalk.o load.o registry.o resident.o)
dwu-$(CONFIG_MODULES) += kstack/modules.o
