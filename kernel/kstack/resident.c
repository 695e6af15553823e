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

/* Failure is only logged: code with no table still unwinds by the fallback. */
void dwu_resident_add(const struct module *mod, bool is_init,
		      const void *eh_frame, size_t eh_frame_size,
		      const void *text, size_t text_size)
{
	const struct dwu_span span = { (unsigned long)text, text_size, 0 };
	const char *name = module_name((struct module *)mod);
	struct dwu_job job = {
		.section = {
			.abi = &DWU_ABI,
			.data = eh_frame,
			.size = eh_frame_size,
			.addr = (unsigned long)eh_frame,
			.big_endian = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN),
		},
		.spans = &span,
		.nr_spans = 1,
		.partial = true,
		.no_red_zone = true,
		.keep_going = keep_going,
	};
	struct dwu_table *table;
	enum dwu_error error;

	if (!text_size)
		return;

	error = dwu_arch_compile(&job, mod, &table);
	if (!error && table->nr_dropped)
		pr_notice(
			"%s: dropped %u records, the first at .eh_frame+%#x: %s\n",
			name, table->nr_dropped, table->first_error_offset,
			dwu_error_text(table->first_error));
	if (!error && dwu_registry_add(mod, is_init, span.addr,
				       span.addr + text_size, table))
		error = DWU_ERR_MEMORY;
	if (error)
		pr_notice("%s: no table: %s\n", name, dwu_error_text(error));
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

void __init dwu_vmlinux_init(void)
{
	const struct dwu_vmlinux *v;
	size_t size;

	if (!IS_ENABLED(CONFIG_DWUNWIND_TABLES))
		return;
	v = &dwunwind_vmlinux;
	size = v->eh_frame_end - v->eh_frame;

	mutex_lock(&dwu_registry_lock);
	dwu_resident_add(NULL, false, v->eh_frame, size, v->text,
			 v->text_end - v->text);
	if (!init_text_is_freed()) {
		dwu_resident_add(NULL, true, v->eh_frame, size, v->init_text,
				 v->init_text_end - v->init_text);
		schedule_delayed_work(&retire_work, 0);
	}
	mutex_unlock(&dwu_registry_lock);
}

void dwu_vmlinux_exit(void)
{
	cancel_delayed_work_sync(&retire_work);
}
