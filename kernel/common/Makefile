# SPDX-License-Identifier: GPL-2.0
dwu-y += common/privilege.o common/show.o
dwu-hooks-y += common/switch.o
