// SPDX-License-Identifier: GPL-2.0
/* Always built in, since a module cannot name the linker's symbols. */
#include <linux/export.h>
#include <linux/mm.h>
#include <asm/sections.h>

#include "compat/vmlinux.h"

const struct dwu_vmlinux dwunwind_vmlinux = {
	.eh_frame = __start_eh_frame,
	.eh_frame_end = __stop_eh_frame,
	.text = _stext,
	.text_end = _etext,
	.init_text = _sinittext,
	.init_text_end = _einittext,
#ifdef CONFIG_UNWINDER_ORC
	.orc_ips = __start_orc_unwind_ip,
	.orc_ips_end = __stop_orc_unwind_ip,
	.orc_entries = __start_orc_unwind,
#endif
};
EXPORT_SYMBOL_GPL(dwunwind_vmlinux);
