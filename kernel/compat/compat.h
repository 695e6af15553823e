/* SPDX-License-Identifier: GPL-2.0 */
/* What most code needs to build on every kernel. */
#ifndef DWU_COMPAT_H
#define DWU_COMPAT_H

#include <linux/module.h>

#include "compat/backports.h"

struct dwu_extent {
	const u8 *start;
	size_t size;
};

static inline bool dwu_extent_has(struct dwu_extent extent, unsigned long addr)
{
	return addr - (unsigned long)extent.start < extent.size;
}

#ifdef CONFIG_MODULES
#if !defined(CONFIG_KALLSYMS) || !defined(CONFIG_SYSFS)
#error "dwunwind needs CONFIG_KALLSYMS and CONFIG_SYSFS to find modules"
#endif

enum dwu_module_part {
	DWU_TEXT,
	DWU_RODATA,
	DWU_INIT_TEXT,
	DWU_INIT_RODATA,
};

static inline struct dwu_extent dwu_module_part(const struct module *mod,
						enum dwu_module_part part)
{
#ifdef DWU_HAVE_MODULE_MEMORY
	static const enum mod_mem_type types[] = {
		[DWU_TEXT] = MOD_TEXT,
		[DWU_RODATA] = MOD_RODATA,
		[DWU_INIT_TEXT] = MOD_INIT_TEXT,
		[DWU_INIT_RODATA] = MOD_INIT_RODATA,
	};
	const struct module_memory *mem = &mod->mem[types[part]];

	return (struct dwu_extent){ mem->base, mem->size };
#else
	const struct module_layout *mem =
		part < DWU_INIT_TEXT ? &mod->core_layout : &mod->init_layout;

	if (part == DWU_TEXT || part == DWU_INIT_TEXT)
		return (struct dwu_extent){ mem->base, mem->text_size };
	return (struct dwu_extent){ mem->base + mem->text_size,
				    mem->ro_size - mem->text_size };
#endif
}
#endif /* CONFIG_MODULES */

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
/*
 * Does the graph tracer hold a return address of @task's? Its depth falls a
 * moment before it lets the last one go. Since "function_graph: Convert
 * ret_stack to a series of longs", an empty stack's index is 0 and not -1.
 */
static inline bool dwu_graph_stack_in_use(const struct task_struct *task)
{
	int empty = __same_type(*task->ret_stack, unsigned long) ? 0 : -1;

	return task->ret_stack &&
	       (task->curr_ret_depth >= 0 || task->curr_ret_stack > empty);
}
#endif

#endif /* DWU_COMPAT_H */
