// SPDX-License-Identifier: GPL-2.0
/*
 * What a read of /dev/dwunwind gives: lines for the tool of the same version,
 * and not an interface for anyone else. It holds no kernel address.
 *
 *	version VERSION
 *	tracking 0|1
 *	count KEY NUMBER
 *	table KIND ROWS BYTES DROPPED FAULT FAULT_OFFSET NAME
 *	cut REASON OFFSET COUNT INODE NAME
 */
#include "front/status.h"

#include <linux/module.h>

#include "common/show.h"
#include "kstack/registry.h"
#include "percpu/percpu.h"
#include "ustack/ustack.h"
#include "version.h"

static void show_counts(struct seq_file *out, const char *side,
			const struct dwu_counts *counts)
{
	seq_printf(out, "count frames.%s.dwarf %lu\n", side,
		   counts->frames[DWU_FROM_DWARF]);
	seq_printf(out, "count frames.%s.fallback %lu\n", side,
		   dwu_count_fallback(counts));
	seq_printf(out, "count frames.%s.code %lu\n", side,
		   counts->frames[DWU_FROM_CODE]);
	seq_printf(out, "count frames.%s.frame_pointer %lu\n", side,
		   counts->frames[DWU_FROM_RECORD]);
	seq_printf(out, "count frames.%s.kernel_unwinder %lu\n", side,
		   counts->frames[DWU_FROM_FALLBACK]);
	for (enum dwu_end end = DWU_END_COMPLETE; end < DWU_NR_ENDS; end++)
		seq_printf(out, "count walks.%s.%s %lu\n", side,
			   dwu_end_name(end), counts->ends[end]);
}

static void show_stats(struct seq_file *out)
{
	unsigned long frames, misses;
	struct dwu_counts kernel, user;

	dwu_counts_sum(DWU_KERNEL, &kernel);
	dwu_counts_sum(DWU_USER, &user);
	show_counts(out, "kernel", &kernel);
	seq_printf(out, "count frames.kernel.orc %lu\n",
		   kernel.frames[DWU_FROM_ORC]);
	show_counts(out, "user", &user);

	frames = kernel.frames[DWU_FROM_DWARF] + dwu_count_fallback(&kernel) +
		 user.frames[DWU_FROM_DWARF] + dwu_count_fallback(&user);
	misses = min(frames, kernel.misses + user.misses);
	seq_printf(out, "count cache.hits %lu\n", frames - misses);
	seq_printf(out, "count cache.misses %lu\n", misses);
}

static void show_cfi(struct seq_file *out, const struct dwu_region *region)
{
	struct module *mod = (struct module *)region->mod;
	char name[80];

	snprintf(name, sizeof(name), "%s%s", mod ? module_name(mod) : "vmlinux",
		 region->is_init ? " (init)" : "");
	dwu_show_table(out, mod ? "module" : "kernel", name, region->cfi.table,
		       DWU_OK);
}

/* Tables from ORC are only added up: a listed table means that CFI is there. */
static void show_regions(struct seq_file *out)
{
	size_t kernel_bytes = 0, module_bytes = 0;
	const struct dwu_region *region;

	mutex_lock(&dwu_registry_lock);
	list_for_each_entry(region, &dwu_regions, link) {
		if (region->cfi.table)
			show_cfi(out, region);
		if (region->orc.table && region->mod)
			module_bytes += region->orc.table->bytes;
		else if (region->orc.table)
			kernel_bytes = region->orc.table->bytes;
	}
	mutex_unlock(&dwu_registry_lock);
	seq_printf(out, "count orc.kernel_bytes %zu\n", kernel_bytes);
	seq_printf(out, "count orc.module_bytes %zu\n", module_bytes);
}

int dwu_status_show(struct seq_file *out, void *unused)
{
	seq_puts(out, "version " DWUNWIND_VERSION "\n");
	show_stats(out);
	show_regions(out);
	dwu_user_show(out);
	return 0;
}
