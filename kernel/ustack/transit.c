// SPDX-License-Identifier: GPL-2.0
#include "ustack/transit.h"

#include <linux/hardirq.h>
#include <linux/kallsyms.h>
#include <asm/irq_regs.h>

#include "arch_user.h"
#include "compat/unexported.h"

/*
 * The two functions that store the registers for a signal. Set once, before
 * tracking first starts; a walk that races with that sees an empty range.
 */
static struct dwu_extent signal_code[2];

/* Each name after the first is a function into which it may have been inlined. */
static struct dwu_extent find_first(const char *const *names)
{
	unsigned long addr = 0, offset, size;
	char symbol[KSYM_SYMBOL_LEN];

	while (*names && !addr)
		addr = dwu_address_of(*names++);
	sprint_symbol(symbol, addr);
	if (sscanf(strchrnul(symbol, '+'), "+%lx/%lx", &offset, &size) != 2)
		return (struct dwu_extent){};
	return (struct dwu_extent){ (u8 *)addr - offset, size };
}

void dwu_transit_find_signal_code(void)
{
	static const char *const enter[] = { DWU_SIGNAL_ENTRY_CODE, NULL };
	static const char *const leave[] = { DWU_SIGNAL_RETURN_CODE, NULL };

	if (!signal_code[0].size) {
		signal_code[0] = find_first(enter);
		signal_code[1] = find_first(leave);
	}
}

static bool is_in_signal_code(struct pt_regs *interrupted)
{
	unsigned long pc = interrupted ? instruction_pointer(interrupted) : 0;

	return pc - (unsigned long)signal_code[0].start < signal_code[0].size ||
	       pc - (unsigned long)signal_code[1].start < signal_code[1].size;
}

/* Has this interrupt come while current's user registers were being stored? */
bool dwu_regs_are_in_transit(void)
{
	struct pt_regs *nmi = in_nmi() ? dwu_nmi_regs() : NULL;

	if (nmi && (dwu_nmi_hit_entry(nmi) || is_in_signal_code(nmi)))
		return true;
	return is_in_signal_code(get_irq_regs());
}
