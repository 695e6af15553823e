# SPDX-License-Identifier: GPL-2.0
dwu-hooks-y += compat/hook.o
