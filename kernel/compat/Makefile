# SPDX-License-Identifier: GPL-2.0
dwu-y += compat/unexported.o
dwu-hooks-y += compat/hook.o
