# SPDX-License-Identifier: GPL-2.0
# What the architectures with a link register and frame records share.
dwu-y += $(addprefix arch/common/,fallback.o returns.o) arch/code.o
dwu-y += compat/return_hooks.o compat/text.o
