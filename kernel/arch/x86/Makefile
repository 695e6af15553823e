# SPDX-License-Identifier: GPL-2.0
dwu-y += $(addprefix arch/x86/,fallback.o probe.o stack.o stubs.o)
dwu-$(CONFIG_UNWINDER_ORC) += arch/x86/orc.o arch/x86/orc_check.o
dwu-$(CONFIG_UNWINDER_FRAME_POINTER) += arch/x86/frame_pointer.o
dwu-hooks-y += arch/x86/nmi_entry.o
dwu-$(CONFIG_UNWINDER_ORC) += arch/x86/orc_table.o compat/orc_data.o
