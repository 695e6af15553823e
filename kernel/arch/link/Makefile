# SPDX-License-Identifier: GPL-2.0
# What the architectures with a link register and frame records share.
dwu-y += $(addprefix arch/link/,divert.o epilogue.o fallback.o record.o text.o)
dwu-hooks-y += arch/link/user_guess.o
