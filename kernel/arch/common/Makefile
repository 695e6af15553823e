# SPDX-License-Identifier: GPL-2.0
# What the architectures with a link register and frame records share.
dwu-y += $(addprefix arch/common/,epilogue.o fallback.o record.o text.o)
dwu-y += arch/common/return_hooks.o
dwu-hooks-y += arch/common/user_guess.o
