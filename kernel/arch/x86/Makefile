# SPDX-License-Identifier: GPL-2.0
dwu-y += $(addprefix arch/x86/,abi.o entry.o fallback.o probe.o vet.o)
dwu-hooks-y += arch/x86/user_guess.o
