# SPDX-License-Identifier: GPL-2.0
dwu-y += percpu/percpu.o
