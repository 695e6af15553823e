# SPDX-License-Identifier: GPL-2.0
dwu-y += $(addprefix arch/x86/,fallback.o orc_check.o probe.o stubs.o)
dwu-hooks-y += arch/x86/user_guess.o
