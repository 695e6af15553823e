// SPDX-License-Identifier: GPL-2.0
/* Leaves out of a table what the code's own ORC data contradicts. */
#include "arch/arch.h"
#include "compat/compat.h"
#include "compat/orc.h"
#include "compat/vmlinux.h"
#include "core/source/orc.h"

struct orc_table {
	const int *ips;
	const struct orc_entry *entries;
	size_t count;
	/* How many entries begin at or before the address last asked about. */
	size_t passed;
};

static unsigned long ip_at(const struct orc_table *orc, size_t index)
{
	return (unsigned long)offset_to_ptr(&orc->ips[index]);
}

static enum dwu_orc_base base_of(const struct orc_entry *entry)
{
	if (dwu_orc_type(entry) == DWU_ORC_TYPE_UNDEFINED)
		return DWU_ORC_UNKNOWN;
	if (dwu_orc_type(entry) != DWU_ORC_TYPE_CALL)
		return DWU_ORC_NOT_CALLED;

	switch (entry->sp_reg) {
	case ORC_REG_SP:
		return DWU_ORC_SP;
	case ORC_REG_BP:
		return DWU_ORC_BP;
	case ORC_REG_SP_INDIRECT:
		return DWU_ORC_SWITCHED;
	}
	return DWU_ORC_UNKNOWN;
}

/* Rows come by rising address, as the entries do. */
static bool trusts(void *ctx, const struct dwu_row *row, u64 start, u64 *end)
{
	struct orc_table *orc = ctx;
	const struct orc_entry *entry;

	while (orc->passed < orc->count && ip_at(orc, orc->passed) <= start)
		orc->passed++;
	if (orc->passed < orc->count)
		*end = min_t(u64, *end, ip_at(orc, orc->passed));
	if (!orc->passed)
		return true;

	entry = &orc->entries[orc->passed - 1];
	return !dwu_orc_contradicts(&row->cfa, base_of(entry),
				    entry->sp_offset);
}

enum dwu_error dwu_arch_compile(struct dwu_job *job, const struct module *mod,
				struct dwu_table **table)
{
	struct orc_table orc = {};

#ifdef CONFIG_DWUNWIND_TABLES
	orc.ips = dwunwind_vmlinux.orc_ips;
	orc.entries = dwunwind_vmlinux.orc_entries;
	orc.count = dwunwind_vmlinux.orc_ips_end - orc.ips;
#endif
#ifdef CONFIG_MODULES
	if (mod) {
		orc.ips = mod->arch.orc_unwind_ip;
		orc.entries = mod->arch.orc_unwind;
		orc.count = mod->arch.num_orcs;
	}
#endif
	job->trusts = trusts;
	job->ctx = &orc;
	return dwu_compile(job, table);
}
