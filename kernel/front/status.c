// SPDX-License-Identifier: GPL-2.0
/*
 * What a read of /dev/dwunwind gives: lines for the tool of the same version,
 * and not an interface for anyone else. It holds no kernel address.
 *
 *	version VERSION
 *	tracking 0|1
 *	count KEY NUMBER
 *	table KIND ROWS BYTES DROPPED FAULT FAULT_OFFSET NAME
 *	cut REASON OFFSET COUNT NAME
 */
#include "front/status.h"

#include <linux/module.h>
#include <linux/string_helpers.h>

#include "kstack/registry.h"
#include "percpu/percpu.h"
#include "ustack/ustack.h"
#include "version.h"

/* Ends a line. A name may hold any byte, so it is escaped, and comes last. */
void dwu_status_name(struct seq_file *out, const char *name)
{
	seq_putc(out, ' ');
	seq_escape_str(out, name, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND,
		       " \\");
	seq_putc(out, '\n');
}

/* @error says why @table is NULL, if it is. */
void dwu_status_table(struct seq_file *out, const char *kind, const char *name,
		      const struct dwu_table *table, enum dwu_error error)
{
	if (table)
		seq_printf(out, "table %s %u %zu %u %s %u", kind,
			   table->nr_rows, table->bytes, table->nr_dropped,
			   dwu_error_name(table->first_error),
			   table->first_error_offset);
	else
		seq_printf(out, "table %s 0 0 0 %s 0", kind,
			   dwu_error_name(error));
	dwu_status_name(out, name);
}

static void show_counts(struct seq_file *out, const char *side,
			const struct dwu_counts *counts)
{
	seq_printf(out, "count frames.%s.dwarf %lu\n", side, counts->dwarf);
	seq_printf(out, "count frames.%s.fallback %lu\n", side,
		   counts->fallback);
	for (enum dwu_end end = DWU_END_COMPLETE; end < DWU_NR_ENDS; end++)
		seq_printf(out, "count walks.%s.%s %lu\n", side,
			   dwu_end_name(end), counts->ends[end]);
}

static void show_stats(struct seq_file *out)
{
	unsigned long frames, misses;
	struct dwu_stats sum;

	dwu_stats_sum(&sum);
	show_counts(out, "kernel", &sum.kernel);
	show_counts(out, "user", &sum.user);

	frames = sum.kernel.dwarf + sum.kernel.fallback + sum.user.dwarf +
		 sum.user.fallback;
	misses = min(frames, sum.kernel.misses + sum.user.misses);
	seq_printf(out, "count cache.hits %lu\n", frames - misses);
	seq_printf(out, "count cache.misses %lu\n", misses);
}

static void show_regions(struct seq_file *out)
{
	const struct dwu_region *region;

	mutex_lock(&dwu_registry_lock);
	list_for_each_entry(region, &dwu_regions, link) {
		struct module *mod = (struct module *)region->mod;
		char name[80];

		snprintf(name, sizeof(name), "%s%s",
			 mod ? module_name(mod) : "vmlinux",
			 region->is_init ? " (init)" : "");
		dwu_status_table(out, mod ? "module" : "kernel", name,
				 region->table, DWU_OK);
	}
	mutex_unlock(&dwu_registry_lock);
}

int dwu_status_show(struct seq_file *out, void *unused)
{
	seq_puts(out, "version " DWUNWIND_VERSION "\n");
	show_stats(out);
	show_regions(out);
	dwu_user_show(out);
	return 0;
}
