// SPDX-License-Identifier: GPL-2.0
/* Leaves out of a table what the code's own ORC data contradicts. */
#include "arch/arch.h"
#include "compat/orc_data.h"
#include "core/source/orc.h"

struct orc_cursor {
	struct dwu_orc_data data;
	/* How many entries begin at or before the address last asked about. */
	size_t passed;
};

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
	struct orc_cursor *orc = ctx;
	const struct orc_entry *entry;

	while (orc->passed < orc->data.count &&
	       dwu_orc_ip(&orc->data, orc->passed) <= start)
		orc->passed++;
	if (orc->passed < orc->data.count)
		*end = min_t(u64, *end, dwu_orc_ip(&orc->data, orc->passed));
	if (!orc->passed)
		return true;

	entry = &orc->data.entries[orc->passed - 1];
	return !dwu_orc_contradicts(&row->cfa, base_of(entry),
				    entry->sp_offset);
}

enum dwu_error dwu_arch_compile(struct dwu_job *job, const struct module *mod,
				struct dwu_table **table)
{
	struct orc_cursor orc = { dwu_orc_data(mod) };

	job->trusts = trusts;
	job->ctx = &orc;
	return dwu_compile(job, table);
}
