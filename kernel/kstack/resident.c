// SPDX-License-Identifier: GPL-2.0
#include "kstack/resident.h"

#include <linux/workqueue.h>

#include "arch/arch.h"
#include "compat/vmlinux.h"
#include "kstack/registry.h"

static bool keep_going(void *ctx)
{
	cond_resched();
	return true;
}

static enum dwu_error compile_cfi(const struct module *mod,
				  struct dwu_extent cfi, struct dwu_extent text,
				  struct dwu_table **table)
{
	const struct dwu_span span = { (unsigned long)text.start, text.size,
				       0 };
	struct dwu_job job = {
		.section = {
			.abi = &DWU_ABI,
			.data = cfi.start,
			.size = cfi.size,
			.addr = (unsigned long)cfi.start,
			.big_endian = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN),
		},
		.spans = &span,
		.nr_spans = 1,
		.partial = true,
		.no_red_zone = true,
		.keep_going = keep_going,
	};

	return dwu_arch_compile(&job, mod, table);
}

/* Failure is only logged: code with no table still unwinds by the fallback. */
static bool report(const struct module *mod, enum dwu_error error)
{
	if (error && error != DWU_ERR_NO_CFI)
		pr_notice("%s: no table: %s\n",
			  module_name((struct module *)mod),
			  dwu_error_text(error));
	return !error;
}

static struct dwu_placed_table place(struct dwu_region *region,
				     const struct dwu_table *table,
				     struct dwu_extent text)
{
	unsigned long start = (unsigned long)text.start;

	if (table->nr_dropped)
		pr_notice(
			"%s: dropped %u records, the first at .eh_frame+%#x: %s\n",
			module_name((struct module *)region->mod),
			table->nr_dropped, table->first_error_offset,
			dwu_error_text(table->first_error));
	region->start = min(region->start, start);
	region->end = max(region->end, start + text.size);
	return (struct dwu_placed_table){ table, start };
}

/* Gives @text of @mod a table from @cfi, which may be empty, and one from ORC. */
void dwu_resident_add(const struct module *mod, bool is_init,
		      struct dwu_extent cfi, struct dwu_extent text)
{
	struct dwu_region region = { ULONG_MAX, .mod = mod,
				     .is_init = is_init };
	struct dwu_table *table;

	if (cfi.size && text.size &&
	    report(mod, compile_cfi(mod, cfi, text, &table)))
		region.cfi = place(&region, table, text);
	/* Init text runs once, and is not worth a second table. */
	if (IS_ENABLED(CONFIG_UNWINDER_ORC) && !is_init &&
	    report(mod, dwu_arch_orc_table(mod, &text, &table)))
		region.orc = place(&region, table, text);
	if (region.end && dwu_registry_add(&region))
		report(mod, DWU_ERR_MEMORY);
}

static bool init_text_is_freed(void)
{
	return system_state >= SYSTEM_FREEING_INITMEM;
}

/* Nothing announces free_initmem(), so watch for it while the kernel boots. */
static void retire_init_text(struct work_struct *work)
{
	if (!init_text_is_freed()) {
		schedule_delayed_work(to_delayed_work(work), HZ / 20);
		return;
	}
	mutex_lock(&dwu_registry_lock);
	dwu_registry_remove(NULL, true);
	mutex_unlock(&dwu_registry_lock);
}

static DECLARE_DELAYED_WORK(retire_work, retire_init_text);

static struct dwu_extent extent(const char *start, const char *end)
{
	return (struct dwu_extent){ (const u8 *)start, end - start };
}

void __init dwu_vmlinux_init(void)
{
	struct dwu_extent cfi = {}, text = {}, init_text = {};

	if (IS_ENABLED(CONFIG_DWUNWIND_TABLES)) {
		const struct dwu_vmlinux *v = &dwunwind_vmlinux;

		cfi = extent(v->eh_frame, v->eh_frame_end);
		text = extent(v->text, v->text_end);
		init_text = extent(v->init_text, v->init_text_end);
	}

	mutex_lock(&dwu_registry_lock);
	dwu_resident_add(NULL, false, cfi, text);
	if (cfi.size && !init_text_is_freed()) {
		dwu_resident_add(NULL, true, cfi, init_text);
		schedule_delayed_work(&retire_work, 0);
	}
	mutex_unlock(&dwu_registry_lock);
}

void dwu_vmlinux_exit(void)
{
	cancel_delayed_work_sync(&retire_work);
}
