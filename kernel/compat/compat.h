/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between kernel versions, and what a kernel must have. */
#ifndef DWU_COMPAT_H
#define DWU_COMPAT_H

#include <dwu_probed.h>
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/version.h>

#define DWU_SINCE(major, minor) \
	(KERNEL_VERSION(major, minor, 0) <= (LINUX_VERSION_CODE))

#if !DWU_SINCE(6, 1)
#error "dwunwind needs Linux 6.1 or later"
#endif

struct dwu_extent {
	const u8 *start;
	size_t size;
};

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
#if DWU_SINCE(6, 4) /* "module: replace module_layout with module_memory" */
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

/* "arm64: ftrace: move from REGS to ARGS" */
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
#define DWU_FTRACE_ARGS 0
#else
#define DWU_FTRACE_ARGS FTRACE_OPS_FL_SAVE_REGS
#endif

/* "ftrace: abstract DYNAMIC_FTRACE_WITH_ARGS accesses" */
#if !DWU_SINCE(6, 2)
#define ftrace_regs_set_instruction_pointer(fregs, ip) \
	instruction_pointer_set(&(fregs)->regs, ip)
#define ftrace_regs_get_argument(fregs, n) \
	regs_get_kernel_argument(&(fregs)->regs, n)
#endif

/* "fs: add ctime accessors infrastructure" */
#if !DWU_SINCE(6, 6)
#define inode_get_ctime(inode) ((inode)->i_ctime)
#endif

#if !DWU_SINCE(6, 7)
/* "fs: new accessor methods for atime and mtime" */
#define inode_get_mtime(inode) ((inode)->i_mtime)
/* "fs: create helper file_user_path() for user displayed mapped file path" */
#define file_user_path(file) (&(file)->f_path)

/* "mm: shrinker: add infrastructure for dynamically allocating shrinker" */
static inline struct shrinker *shrinker_alloc(unsigned int flags,
					      const char *name)
{
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);

	if (shrinker)
		shrinker->seeks = DEFAULT_SEEKS;
	return shrinker;
}

/* Only CONFIG_SHRINKER_DEBUG can make this fail, and then we do without. */
#define shrinker_register(shrinker) \
	((void)register_shrinker(shrinker, KBUILD_MODNAME))

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

/* "arm64: use XPACLRI to strip PAC" */
#if defined(CONFIG_ARM64) && !DWU_SINCE(6, 4)
#include <asm/pointer_auth.h>
#define ptrauth_strip_kernel_insn_pac ptrauth_strip_insn_pac
#define ptrauth_strip_user_insn_pac ptrauth_strip_insn_pac
#endif

#endif /* DWU_COMPAT_H */
