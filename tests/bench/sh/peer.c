// SPDX-License-Identifier: GPL-2.0
/*
 * SuperH's own unwinder, compiled from the kernel's source tree. As a module it
 * can run beside dwunwind in one boot, on one stack. It is given the kernel's
 * CFI as well as this module's, so that it searches what it otherwise would.
 */
#include <linux/ftrace.h>
#include <linux/mempool.h>
#include <linux/module.h>
#include <asm/sections.h>
#include <asm/unwinder.h>

#include "bench.h"
#include "compat/vmlinux.h"

MARK_CFI(bench_cfi_start);

/* Only now, so that no structure differs from the running kernel's. */
#define CONFIG_DWARF_UNWINDER 1
#undef CONFIG_MODULES

/* Keep it from taking over, and from what is not exported. */
#undef early_initcall
#define early_initcall(...)
#undef EXPORT_SYMBOL_GPL
#define EXPORT_SYMBOL_GPL(...)
#define unwinder_register(unwinder) ((void)(unwinder), 0)
#define return_address peer_return_address
#define __start_eh_frame ((char *)dwunwind_vmlinux.eh_frame)
#define __stop_eh_frame ((char *)dwunwind_vmlinux.eh_frame_end)

#include <dwarf.c>
#include <return_address.c>

/* It looks for this address, which these stacks do not have. */
void ret_from_irq(void)
{
}

int __init peer_init(void)
{
	return dwarf_unwinder_init() ?:
		       dwarf_parse_section(bench_cfi_start, bench_cfi_end,
					   NULL);
}
