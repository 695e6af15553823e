/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One view of &struct orc_entry on every kernel. Its registers have been
 * renumbered too, so use them only by their ORC_REG_ names.
 */
#ifndef DWU_COMPAT_ORC_H
#define DWU_COMPAT_ORC_H

#include <dwu_probed.h>
#include <linux/objtool.h>
#include <asm/orc_types.h>

enum dwu_orc_type {
	DWU_ORC_TYPE_UNDEFINED,
	DWU_ORC_TYPE_END_OF_STACK,
	DWU_ORC_TYPE_CALL,
	DWU_ORC_TYPE_REGS,
	DWU_ORC_TYPE_REGS_PARTIAL,
};

/* 6.4, "objtool: Add objtool_types.h" and the commits after it */
#ifndef ORC_TYPE_CALL
#define ORC_TYPE_CALL UNWIND_HINT_TYPE_CALL
#define ORC_TYPE_REGS UNWIND_HINT_TYPE_REGS
#define ORC_TYPE_REGS_PARTIAL UNWIND_HINT_TYPE_REGS_PARTIAL
#endif

static inline enum dwu_orc_type dwu_orc_type(const struct orc_entry *entry)
{
#ifdef DWU_HAVE_ORC_END
	if (entry->sp_reg == ORC_REG_UNDEFINED)
		return entry->end ? DWU_ORC_TYPE_END_OF_STACK :
				    DWU_ORC_TYPE_UNDEFINED;
#else
	if (entry->type == ORC_TYPE_END_OF_STACK)
		return DWU_ORC_TYPE_END_OF_STACK;
#endif
	switch (entry->type) {
	case ORC_TYPE_CALL:
		return DWU_ORC_TYPE_CALL;
	case ORC_TYPE_REGS:
		return DWU_ORC_TYPE_REGS;
	case ORC_TYPE_REGS_PARTIAL:
		return DWU_ORC_TYPE_REGS_PARTIAL;
	}
	return DWU_ORC_TYPE_UNDEFINED;
}

/* Is the caller's PC that of an interrupted instruction? */
static inline bool dwu_orc_is_signal(const struct orc_entry *entry)
{
#ifdef DWU_HAVE_ORC_SIGNAL
	return entry->signal;
#else
	return entry->type != ORC_TYPE_CALL;
#endif
}

/* Does ORC_REG_SP_INDIRECT mean *sp + offset? If not, it is *(sp + offset). */
#define DWU_ORC_ADDS_AFTER_LOAD __is_defined(DWU_HAVE_ORC_STACK_SWITCH)

#endif /* DWU_COMPAT_ORC_H */
