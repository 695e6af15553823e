# SPDX-License-Identifier: GPL-2.0
dwu-y += compat/ptrace.o compat/unexported.o compat/warn.o
dwu-hooks-y += compat/callchain.o compat/hook.o compat/task_work.o
