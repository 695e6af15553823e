// SPDX-License-Identifier: GPL-2.0
/*
 * What do this kernel's headers have? Version numbers cannot tell: RHEL 9 calls
 * itself 5.14 and has much of 6.x. probes.mk compiles each section by itself.
 * Each names the commit that it looks for, and the release that first had it.
 */

/* 6.3, "x86/unwind/orc: Add 'signal' field to ORC metadata" */
#ifdef PROBE_ORC_SIGNAL
#include <asm/orc_types.h>
struct orc_entry probe = { .signal = 1 };
#endif

/* Until 6.4, "x86,objtool: Split UNWIND_HINT_EMPTY in two" */
#ifdef PROBE_ORC_END
#include <asm/orc_types.h>
struct orc_entry probe = { .end = 1 };
#endif

/*
 * 5.12, "x86/unwind/orc: Change REG_SP_INDIRECT". It shows in no header, but
 * was made for "x86/irq: Provide macro for inlining irq stack switching".
 */
#ifdef PROBE_ORC_STACK_SWITCH
#include <asm/irq_stack.h>
#ifndef call_on_irqstack
#error
#endif
#endif
