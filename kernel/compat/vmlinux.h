/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_VMLINUX_H
#define DWU_VMLINUX_H

#include <linux/types.h>

/*
 * Where a kernel with CONFIG_DWUNWIND_TABLES keeps its code and CFI. A later
 * dwunwind.ko may read an earlier kernel's copy, so the layout is fixed.
 */
struct dwu_vmlinux {
	const char *eh_frame, *eh_frame_end;
	const char *text, *text_end;
	const char *init_text, *init_text_end;
	/* Null where the kernel has no ORC. */
	const int *orc_ips, *orc_ips_end;
	const void *orc_entries;
};

extern const struct dwu_vmlinux dwunwind_vmlinux;

/* From the linker script, and so for vmlinux.c alone. */
extern char __start_eh_frame[], __stop_eh_frame[];
extern const int __start_orc_unwind_ip[], __stop_orc_unwind_ip[];
extern const char __start_orc_unwind[];

#endif /* DWU_VMLINUX_H */
